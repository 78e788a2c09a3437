// What the parameters of an unknown model might be. Most are a location, a scale, a rate or the
// logarithm of one, or else are near 1.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// A list of such numbers, of which no two are nearly equal. Positive ones come first and so win
/// ties, as between σ and −σ.
template <Real Scalar>
struct PlausibleValues {
  std::vector<double> values{1, 0, 0.5, 0.1, 3, 10, -1};

  /// Adds those that suit a variable, or a part of its range, whose scale is s.
  void add_column(const ColumnProfile& column, double s) {
    const double middle = column.median();
    for (const double share : {0.5, 0.3, 0.7, 0.1, 0.9}) add(column.quantile(share), 0.1 * s);
    for (const double beyond : {column.least() - s, column.greatest() + s}) add(beyond, 0.5 * s);
    const double rate = middle / s / s;
    for (const double size : {s, s / 8, s * s, 1 / s, 1 / s / s, 1 / middle, rate, rate * middle}) {
      add(size, 0.3 * std::abs(size));
    }
    for (const double size : {s, 1 / s, s * s, 1 / s / s, s / 8}) add(std::log(size), 0.4);
    for (const double size : {middle, 1 / middle}) add(std::log(size), 0.2);
  }

  void add_column(const ColumnProfile& column) { add_column(column, column.scale()); }

 private:
  void add(double value, double resolution) {
    const auto is_close = [&](double other) { return std::abs(other - value) <= resolution; };
    if (!is_finite(static_cast<Scalar>(value)) || std::ranges::any_of(values, is_close)) return;
    const auto negatives = std::ranges::find_if(values, [](double other) { return other < 0; });
    values.insert(value < 0 ? values.end() : negatives, value);
  }
};

}  // namespace unnorm::detail
