// From a raw table to columns that do not depend on units or offsets.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/stats/column_profile.hpp"
#include "unnorm/stats/quantile.hpp"
#include "unnorm/stats/tails.hpp"

namespace unnorm::detail {

/// Whether two values of about 1 are the same but for rounding, as between float and double.
inline bool same_value(double a, double b) {
  return std::abs(a - b) <= 1e-6;
}

/// A value, and the number of rows that have it.
struct ValueRun {
  double value;
  Index count;
};

/// The distinct values of a sorted column.
inline std::vector<ValueRun> runs_of(const std::vector<double>& sorted) {
  std::vector<ValueRun> runs;
  for (const double value : sorted) {
    if (runs.empty() || !same_value(value, runs.back().value)) runs.push_back({value, 0});
    ++runs.back().count;
  }
  return runs;
}

/// The median over the rows of the gap to the nearest other value: the step of a rounded column.
inline double median_step(const std::vector<ValueRun>& runs) {
  std::vector<double> steps;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const double below = k > 0 ? runs[k].value - runs[k - 1].value : 1;
    const double above = k + 1 < runs.size() ? runs[k + 1].value - runs[k].value : 1;
    steps.insert(steps.end(), runs[k].count, std::min(below, above));
  }
  return quantile(std::move(steps), 0.5);
}

/// Sets constant columns aside. Each other column is centred on its median, has its tails
/// compressed, and is divided by its range. So a column in which large values are common counts for
/// less than it would in units of a robust deviation.
class TableColumns {
 public:
  TableColumns() = default;

  /// `epsilon` is that of the type that the rows came in.
  UNNORM_LAZY TableColumns(const Eigen::MatrixXd& rows, double epsilon) : epsilon_(epsilon) {
    Index nearly_constant = 0;
    for (Index j = 0; j < rows.cols(); ++j) {
      // The mean of the two middle values makes −x give the same scores as x.
      std::vector<double> values(rows.col(j).begin(), rows.col(j).end());
      const auto upper = values.begin() + rows.rows() / 2;
      std::nth_element(values.begin(), upper, values.end());
      const double lower = rows.rows() % 2 == 1 ? *upper : *std::max_element(values.begin(), upper);
      const double median = std::midpoint(lower, *upper);
      std::vector<double> deviations;  // without the zeros, which are most of a sparse column
      for (const double value : values) {
        if (differs(value, median, epsilon)) deviations.push_back(deviation(value, median));
      }
      if (deviations.size() == 1) ++nearly_constant;
      Scaling column{j, median};
      if (deviations.empty()) {
        constant_.push_back(column);
        continue;
      }
      column.unit = quantile(std::move(deviations), 0.5);
      column.range = std::min(column(rows.col(j).maxCoeff()), kReach) -
                     std::max(column(rows.col(j).minCoeff()), -kReach);
      varying_.push_back(column);
    }
    // A column that varies in one row only would be constant without that row. So their number,
    // over that of the rows, estimates how often a new row has a new value in a constant column
    // (Good and Turing). Above 1%, a new value is no sign of an anomaly.
    if (nearly_constant > 2 + rows.rows() / 100) constant_.clear();
  }

  /// The number of columns that vary.
  Index size() const { return std::ssize(varying_); }

  /// The varying columns of a matrix or block, in their new units; of a block, the first `rows`.
  template <class Points>
  Points operator()(const Points& x, Index rows) const {
    Points z(x.rows(), size());
    for (Index k = 0; k < size(); ++k) {
      const Scaling& column = varying_[k];
      for (Index i = 0; i < rows; ++i) z(i, k) = column(x(i, column.index));
    }
    return z;
  }

  /// For each sample, the number of constant columns in which it has a new value. `epsilon` is that
  /// of the type that the samples came in.
  UNNORM_LAZY Column<double> new_values(const Block<double>& x, double epsilon, Index rows) const {
    Column<double> counts = Column<double>::Zero();
    for (const Scaling& column : constant_) {
      for (Index i = 0; i < rows; ++i) {
        if (differs(x(i, column.index), column.median, std::max(epsilon, epsilon_))) ++counts[i];
      }
    }
    return counts;
  }

 private:
  template <class>
  friend struct Fields;

  /// The median deviations up to which a column stays linear: 3.4σ for a Gaussian.
  static constexpr double kLinear = 5;
  /// The most that each side adds to the range, which a value 100 median deviations out reaches.
  /// So one extreme entry cannot scale its column down to nothing.
  static constexpr double kReach = 20;

  struct Scaling {
    Index index;
    double median;
    double unit = 1;
    double range = 1;

    double operator()(double value) const {
      return compress_tails((value - median) / unit, kLinear) / range;
    }
  };

  /// |a − b|, kept finite.
  static double deviation(double a, double b) {
    return std::min(std::abs(a - b), std::numeric_limits<double>::max());
  }

  /// Whether two values are further apart than rounding would put them.
  static bool differs(double a, double b, double epsilon) {
    return deviation(a, b) > epsilon * std::abs(b);
  }

  double epsilon_ = 0;
  std::vector<Scaling> varying_;
  std::vector<Scaling> constant_;
};

}  // namespace unnorm::detail
