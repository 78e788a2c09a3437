// Quantiles, for an origin or a scale that outliers cannot move.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace unnorm::detail {

/// The one of some values that this share of the others lie below.
template <class Value = double>
Value quantile(std::vector<Value> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

/// The middle one, or the upper of the two middle ones.
template <class Value>
Value middle_value(std::vector<Value> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace unnorm::detail
