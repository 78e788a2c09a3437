// A broken line that takes the quantiles of a sample to those of a standard normal.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::detail {

/// A rising map z(x) of all the reals: its first and last pieces go on for ever.
class QuantileTable {
 public:
  /// About how many pieces go to equal shares of the sample, and as many to equal widths.
  static constexpr double kSteps = 12;

  QuantileTable() = default;

  /// From values in rising order, which are not all equal.
  explicit QuantileTable(const std::vector<double>& sorted) {
    const auto count = static_cast<double>(sorted.size());
    const double width = (sorted.back() - sorted.front()) / kSteps;
    double last_share = 0;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      const double share = (static_cast<double>(i) + 0.5) / count;
      const bool at_gap = i + 1 == sorted.size() || sorted[i + 1] - sorted[i] > width;
      if (i > 0) {
        const double way = (sorted[i] - x_.back()) / width + (share - last_share) * kSteps;
        if (sorted[i] == x_.back() || (way < 1 && !at_gap)) continue;
      }
      x_.push_back(sorted[i]);
      z_.push_back(normal_quantile(last_share = share));
    }
  }

  double forward(double x) const { return interpolate(x_, z_, x); }
  double inverse(double z) const { return interpolate(z_, x_, z); }

  /// dz/dx.
  double slope(double x) const {
    const std::size_t k = piece(x_, x);
    return (z_[k + 1] - z_[k]) / (x_[k + 1] - x_[k]);
  }

 private:
  template <class>
  friend struct Fields;

  static std::size_t piece(const std::vector<double>& knots, double value) {
    return std::upper_bound(knots.begin() + 1, knots.end() - 1, value) - knots.begin() - 1;
  }

  static double interpolate(const std::vector<double>& from, const std::vector<double>& to,
                            double value) {
    const std::size_t k = piece(from, value);
    return to[k] + (value - from[k]) / (from[k + 1] - from[k]) * (to[k + 1] - to[k]);
  }

  std::vector<double> x_;
  std::vector<double> z_;
};

}  // namespace unnorm::detail
