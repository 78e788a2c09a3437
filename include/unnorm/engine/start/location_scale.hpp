// Finds the parameters that are the location or the scale of a variable, by the changes of units
// that leave ln φ as it is. The data then says at once about what they must be.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// For each parameter, the value that the data suggests, if its part in the model is known.
using Suggestions = std::vector<std::optional<double>>;

/// Tries the model at numbers between 0 and 1, where most are defined and no term drowns another.
template <Real Scalar>
class LocationScaleFinder {
 public:
  /// The model and the data must outlive this object.
  LocationScaleFinder(const AnyModel<Scalar>& model, const PointSet<Scalar>& data)
      : model_(model),
        data_(data),
        columns_(std::min(model.dimension(), kBlockRows / 2)),
        theta_(model.parameter_count()),
        pairs_(kBlockRows, model.dimension()),
        suggestions_(theta_.size()) {
    Random random(0, "location and scale");
    for (double& entry : theta_) entry = 0.1 + 0.1 * random.uniform();
    for (Index j = 0; j < model.dimension(); ++j) {
      std::fill_n(&pairs_(0, j), kBlockRows, 0.3 + 0.05 * random.uniform());
      if (j < columns_) pairs_(2 * j + 1, j) += 0.1;
    }
    before_ = Probe<Scalar>(model_, theta_)(pairs_);
  }

  Suggestions find() {
    constexpr double kShift = 0.17;
    std::vector<Index> location(columns_, -1);
    Block<double> moved = pairs_;
    for (Index row = 0; row < 2 * columns_; ++row) moved(row, row / 2) += kShift;
    for (Index i = 0; i < theta_.size(); ++i) {
      const Index j = compensated(moved, i, theta_[i] + kShift);
      if (j < 0 || location[j] >= 0) continue;
      location[j] = i;
      suggestions_[i] = column_profile(data_, j).median();
    }
    for (Index row = 0; row < 2 * columns_; ++row) {
      const Index j = row / 2;
      moved(row, j) = 2 * pairs_(row, j) - (location[j] < 0 ? 0 : theta_[location[j]]);
    }
    for (Index i = 0; i < theta_.size(); ++i) {
      if (!suggestions_[i]) try_as_scale(moved, i, location);
    }
    return suggestions_;
  }

 private:
  /// As a deviation, a variance, the inverse of one, or the logarithm of any of these.
  void try_as_scale(const Block<double>& doubled, Index i, const std::vector<Index>& location) {
    for (const bool logarithm : {false, true}) {
      for (const double power : {1, 2, -1, -2}) {
        const double value =
            logarithm ? theta_[i] + power * std::numbers::ln2 : theta_[i] * std::exp2(power);
        const Index j = compensated(doubled, i, value);
        if (j < 0) continue;
        const double log_size = power * std::log(spread(j, location[j]));
        const double size = logarithm ? log_size : std::exp(log_size);
        if (is_finite(log_size) && is_finite(static_cast<Scalar>(size))) suggestions_[i] = size;
        return;
      }
    }
  }

  /// The distance from the location, or from 0, within which two thirds of a variable lie.
  double spread(Index j, Index location) const {
    std::vector<double> distances = column_profile(data_, j).sorted();
    for (double& x : distances)
      x = std::abs(x - (location < 0 ? 0 : suggestions_[location].value_or(0)));
    return quantile(std::move(distances), 2.0 / 3);
  }

  /// The variable whose move is undone by setting θᵢ to this value, or −1. Within each pair of rows
  /// one variable differs, and only the difference of ln φ counts, since Z may change.
  Index compensated(const Block<double>& moved, Index i, double value) const {
    Eigen::VectorXd theta = theta_;
    theta[i] = value;
    const Column<double> after = Probe<Scalar>(model_, theta)(moved);
    const Column<double> unaided = Probe<Scalar>(model_, theta_)(moved);
    for (Index j = 0; j < columns_; ++j) {
      const auto change = [&](const Column<double>& values) {
        return std::abs(values[2 * j + 1] - values[2 * j] - (before_[2 * j + 1] - before_[2 * j]));
      };
      if (is_finite(change(unaided)) && change(after) < 1e-3 * change(unaided)) return j;
    }
    return -1;
  }

  const AnyModel<Scalar>& model_;
  const PointSet<Scalar>& data_;
  Index columns_;
  Eigen::VectorXd theta_;
  Block<double> pairs_;
  Column<double> before_;
  Suggestions suggestions_;
};

}  // namespace unnorm::detail
