// What the parameters of an unknown model might be. Most are a location, a scale, a rate or the
// logarithm of one, or else are near 1.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// A list of such numbers, of which no two are nearly equal. Positive ones come first and so win
/// ties, as between σ and −σ.
template <Real Scalar>
struct PlausibleValues {
  std::vector<double> values{1, 0, 0.5, 0.1, 3, 10, -1};

  /// Those that suit a variable with these sorted values. Its scale is this share of their IQR.
  void add_column(const std::vector<double>& sorted, double unit = 1 / 1.35) {
    const auto quantile = [&](double share) { return sorted[Index(share * std::ssize(sorted))]; };
    const double middle = quantile(0.5);
    const double quartiles = unit * (quantile(0.75) - quantile(0.25));
    const double s = quartiles > 0 ? quartiles : sorted.back() - sorted.front();
    for (const double share : {0.5, 0.3, 0.7, 0.1, 0.9}) add(quantile(share), 0.1 * s);
    for (const double beyond : {sorted.front() - s, sorted.back() + s}) add(beyond, 0.5 * s);
    const double rate = middle / s / s;
    for (const double size : {s, s / 8, s * s, 1 / s, 1 / s / s, 1 / middle, rate, rate * middle}) {
      add(size, 0.3 * std::abs(size));
    }
    for (const double size : {s, 1 / s, s * s, 1 / s / s, s / 8}) add(std::log(size), 0.4);
    for (const double size : {middle, 1 / middle}) add(std::log(size), 0.2);
  }

 private:
  void add(double value, double resolution) {
    const auto is_close = [&](double other) { return std::abs(other - value) <= resolution; };
    if (!is_finite(static_cast<Scalar>(value)) || std::ranges::any_of(values, is_close)) return;
    const auto negatives = std::ranges::find_if(values, [](double other) { return other < 0; });
    values.insert(value < 0 ? values.end() : negatives, value);
  }
};

}  // namespace unnorm::detail
