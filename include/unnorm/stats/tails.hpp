// Maps that leave the bulk of a column as it is, and draw in its tails.
#pragma once

#include <algorithm>
#include <cmath>

namespace unnorm::detail {

/// z up to ±limit, and beyond that a logarithm which grows by `limit` for each factor e. It keeps
/// the order of values and a continuous slope, and makes infinity finite.
inline double compress_tails(double z, double limit) {
  if (std::abs(z) <= limit) return z;
  return std::copysign(limit * (1 + std::log(std::min(std::abs(z), 1e300) / limit)), z);
}

}  // namespace unnorm::detail
