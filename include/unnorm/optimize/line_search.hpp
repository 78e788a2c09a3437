// A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6),
// made to survive values that are not finite and functions with kinks.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// The loss and its derivative at some step along a line.
struct LinePoint {
  double step = 0;
  double loss = 0;
  double slope = 0;
  bool finite() const { return is_finite(loss) && is_finite(slope); }
};

struct LineSearchResult {
  /// The lowest acceptable point. Its step is 0 if no step lowered the loss.
  LinePoint best;
  /// The shortest step at which the slope had flattened, or ∞. Little is to be gained beyond it.
  double flattened_at = kInfinity<>;
};

/// The next trial between `low`, the best point so far, and `high`, where the loss is worse.
inline double interpolate(const LinePoint& low, const LinePoint& high) {
  const double width = high.step - low.step;
  if (!high.finite()) return low.step + (low.step > 0 ? 0.3 : 0.1) * width;
  // The minimum of the cubic through both values and slopes, as a share of the width.
  const double a = low.slope * width;
  const double b = high.slope * width;
  const double bend = a + b - 3 * (high.loss - low.loss);
  const double root = std::sqrt(bend * bend - a * b);
  const double share = 1 - (b + root - bend) / (b - a + 2 * root);
  return low.step + (is_finite(share) ? std::clamp(share, 0.05, 0.9) : 0.1) * width;
}

/// Looks for a step with loss ≤ loss₀ + 10⁻⁴ · step · slope₀ and |slope| ≤ 0.9 |slope₀|.
/// At a kink no such step need exist, so the search also ends once its bracket allows a gain of at
/// most `negligible`. evaluate(step) gives a LinePoint; keep() is called when the latest one
/// is the best so far.
template <class Evaluate, class Keep>
LineSearchResult line_search(const LinePoint& origin, double step, double negligible,
                             const Evaluate& evaluate, const Keep& keep) {
  constexpr double kDecrease = 1e-4;  // c₁ and c₂, as the book advises for quasi-Newton
  constexpr double kCurvature = 0.9;
  constexpr int kMaxTrials = 60;  // enough to halve a step down to rounding
  LineSearchResult result{origin};
  LinePoint& low = result.best;
  LinePoint high;
  bool bracketed = false;
  double growth = 2;
  for (int trial = 0; trial < kMaxTrials; ++trial) {
    const LinePoint point = evaluate(step);
    if (point.finite() && point.slope >= kCurvature * origin.slope) {
      result.flattened_at = std::min(result.flattened_at, step);
    }
    if (point.finite() && point.loss < low.loss &&
        point.loss <= origin.loss + kDecrease * step * origin.slope) {
      keep();
      if (point.slope * (point.step - low.step) >= 0) {
        high = low;
        bracketed = true;
      }
      low = point;
      if (std::abs(point.slope) <= -kCurvature * origin.slope) break;
    } else {
      high = point;
      bracketed = true;
    }
    if (!bracketed) {
      growth *= 2;
      step *= growth;
      continue;
    }
    // Once some step is known to help, pinning down a kink or a bound is not worth many trials.
    const double possible = std::abs((high.step - low.step) * low.slope);
    if (possible <= std::max(negligible, 0.25 * (origin.loss - low.loss))) break;
    step = interpolate(low, high);
  }
  return result;
}

}  // namespace unnorm::detail
