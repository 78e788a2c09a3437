// What the parameters of an unknown model might be. Most are a location, a scale, a rate or the
// logarithm of one, or else are near 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// The first `rows` values of a variable, in rising order.
template <Real Scalar>
std::vector<double> sorted_column(const Block<Scalar>& data, Index j, Index rows) {
  std::vector<double> sorted(&data(0, j), &data(0, j) + rows);
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

/// Numbers that a parameter might be near, for data like the first `rows` of a block. Positive ones
/// come first and so win ties, as between σ and −σ.
template <Real Scalar>
std::vector<double> plausible_values(const Block<Scalar>& data, Index rows) {
  constexpr Index kMaxColumns = 24;
  std::vector<double> values{1, 0, 0.5, 0.1, 3, 10, -1};
  const auto offer = [&](double value, double resolution) {
    const auto is_close = [&](double other) { return std::abs(other - value) <= resolution; };
    if (!is_finite(static_cast<Scalar>(value))) return;
    if (std::none_of(values.begin(), values.end(), is_close)) values.push_back(value);
  };
  for (Index j = 0; j < std::min(data.cols(), kMaxColumns); ++j) {
    const std::vector<double> sorted = sorted_column(data, j, rows);
    const auto quantile = [&](double share) { return sorted[static_cast<Index>(share * rows)]; };
    const double middle = quantile(0.5);
    const double quartiles = (quantile(0.75) - quantile(0.25)) / 1.35;
    const double s = quartiles > 0 ? quartiles : sorted.back() - sorted.front();
    for (const double share : {0.5, 0.3, 0.7, 0.1, 0.9}) offer(quantile(share), 0.1 * s);
    offer(sorted.front() - s, 0.5 * s);
    offer(sorted.back() + s, 0.5 * s);
    const double rate = middle / s / s;
    for (const double size : {s, s / 8, s * s, 1 / s, 1 / s / s, 1 / middle, rate, rate * middle}) {
      offer(size, 0.3 * std::abs(size));
    }
    for (const double power : {1, -1, 2, -2}) offer(power * std::log(s), 0.4);
    offer(std::log(s / 8), 0.4);
    offer(std::log(middle), 0.2);
    offer(-std::log(middle), 0.2);
  }
  std::vector<double> ordered;
  for (const bool negative : {false, true}) {
    for (const double value : values) {
      if ((value < 0) == negative) ordered.push_back(value);
    }
  }
  return ordered;
}

}  // namespace unnorm::detail
