// What the values of one column are like: their quantiles, a location and a scale that outliers
// cannot move, and whether they are measurements or counts and codes.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/domain.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The values of one column, of which there is at least one, in ascending order.
class ColumnProfile {
 public:
  /// Up to so many distinct values that each recur are labels, even if they are not integers.
  static constexpr double kFewValues = 16;

  /// `epsilon` is that of the type that the values came in.
  explicit ColumnProfile(std::vector<double> values,
                         double epsilon = std::numeric_limits<double>::epsilon())
      : sorted_(std::move(values)), epsilon_(epsilon) {
    std::sort(sorted_.begin(), sorted_.end());
  }

  /// Of column j of X.
  ColumnProfile(const DataView& X, Index j) : ColumnProfile(values_of(X, j), X.epsilon()) {}

  const std::vector<double>& sorted() const { return sorted_; }
  Index size() const { return std::ssize(sorted_); }
  double least() const { return sorted_.front(); }
  double greatest() const { return sorted_.back(); }

  /// The value that this share of the others lie below.
  double quantile(double share) const {
    return sorted_[std::lround(share * static_cast<double>(size() - 1))];
  }
  double median() const { return quantile(0.5); }

  /// The width of the interval that leaves out this share of the values at each end.
  double range(double trimmed = 0) const { return quantile(1 - trimmed) - quantile(trimmed); }

  /// The standard deviation of a Gaussian with the same quartiles. If those are equal, it is the
  /// whole range, so it is 0 only for a constant.
  double scale() const { return range(0.25) > 0 ? range(0.25) / 1.349 : range(); }

  /// How far x lies beyond the middle 90% of the values, in units of their range. It is 0 if that
  /// range is.
  double outlyingness(double x) const {
    return range(0.05) > 0 ? std::max(quantile(0.05) - x, x - quantile(0.95)) / range(0.05) : 0;
  }

  /// Whether all values are integers, and not merely for lack of digits.
  bool is_integer() const {
    return std::max(-least(), greatest()) * epsilon_ < 0.5 &&
           std::ranges::all_of(sorted_, [](double x) { return x == std::floor(x); });
  }

  /// The distinct values, if the column holds counts or codes: integers that occur twice on
  /// average, or a few values of any kind that each occur many times.
  std::optional<Domain> discrete_values() const {
    Domain values = Domain::of(sorted_);
    const double copies = static_cast<double>(size()) / values.size();
    if ((copies >= 2 && is_integer()) || (values.size() <= kFewValues && copies >= 8))
      return values;
    return std::nullopt;
  }

  /// The median gap between distinct values if most values repeat, or else 0.
  double rounding_step() const {
    std::vector<double> gaps;
    for (Index i = 1; i < size(); ++i) {
      if (sorted_[i] > sorted_[i - 1]) gaps.push_back(sorted_[i] - sorted_[i - 1]);
    }
    return gaps.empty() || 2 * std::ssize(gaps) > size() ? 0 : middle_value(gaps);
  }

 private:
  static std::vector<double> values_of(const DataView& X, Index j) {
    std::vector<double> values(X.rows());
    for (Index i = 0; i < X.rows(); ++i) values[i] = X(i, j);
    return values;
  }

  std::vector<double> sorted_;
  double epsilon_;
};

}  // namespace unnorm::detail
