// Units for a column that outliers cannot upset.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// z up to ±limit, and growing like a logarithm beyond. It is finite even for an infinite z.
inline double soften(double z, double limit) {
  if (std::abs(z) <= limit) return z;
  return std::copysign(limit * (1 + std::log(std::min(std::abs(z), 1e300) / limit)), z);
}

/// The median, and the root mean square distance from it with far values drawn in.
struct RobustUnits {
  double center = 0;
  double scale = 1;

  explicit RobustUnits(const std::vector<double>& values) : center(quantile(values, 0.5)) {
    std::vector<double> distances;  // without the zeros, which are most of a sparse column
    for (const double value : values) {
      if (value != center) distances.push_back(std::abs(value - center));
    }
    if (distances.empty()) return;
    const double spread = quantile(distances, 0.85);
    double squares = 0;
    for (const double distance : distances)
      squares += std::pow(std::min(distance / spread, 4.0), 2);
    scale = spread * std::sqrt(squares / static_cast<double>(values.size()));
  }

  /// A value in these units, softened beyond ±limit.
  double operator()(double value, double limit) const {
    return soften((value - center) / scale, limit);
  }
};

}  // namespace unnorm::detail
