// Elementary functions of packets that only users' formulas need.
#pragma once

#include <cmath>
#include <numbers>

#include "unnorm/core/vector_math.hpp"

namespace unnorm::detail {

/// Whether a comparison holds in any lane.
template <class Mask>
[[gnu::always_inline]] inline bool any_lane(Mask mask) {
  return simd::sum(mask) != 0;
}

/// The largest integer that is not above x.
template <simd::RealPacket P>
inline P round_down(P x) {
  using Scalar = simd::ScalarOf<P>;
  // From kWhole on every number is an integer, so adding it rounds the fraction away.
  constexpr Scalar kWhole = 1 / std::numeric_limits<Scalar>::epsilon();
  const P nearest = simd::times_sign(simd::rounded(simd::abs(x) + kWhole) - kWhole, x);
  return simd::abs(x) < kWhole ? (nearest > x ? nearest - 1 : nearest) : x;
}

/// eˣ − 1 for x ≤ 0, as 2ⁿ (eʳ − 1) + (2ⁿ − 1) with x = n ln 2 + r.
template <simd::RealPacket P>
inline P decay_minus_one(P x) {
  using Scalar = simd::ScalarOf<P>;
  x = simd::max(x, simd::broadcast(Scalar(-40)));  // −1 to the last digit from there on
  const simd::Whole<P> n = simd::nearest_whole(x * std::numbers::log2e_v<Scalar>);
  const P r = x - n.value * std::numbers::ln2_v<Scalar>;  // its rounding shrinks with 2ⁿ
  const P scale = simd::power_of_two(n);
  return scale * r * power_series<13, 7, expm1_term>(r) + (scale - 1);
}

/// tanh x.
template <simd::RealPacket P>
inline P hyperbolic_tangent(P x) {
  const P u = decay_minus_one(simd::abs(x) * -2);
  return simd::times_sign(simd::abs(u) / (u + 2), x);
}

/// xʸ, with the conventions of std::pow at 0 and for a negative x.
template <simd::RealPacket P>
inline P power(P x, P y) {
  using Scalar = simd::ScalarOf<P>;
  P result = simd::exp(y * simd::log(simd::abs(x)));
  if (any_lane(x < 0)) [[unlikely]] {
    const P odd = y - 2 * round_down(y / 2);
    const P undefined = simd::broadcast(std::numeric_limits<Scalar>::quiet_NaN());
    result = x < 0 ? (odd == 0 ? result : (odd == 1 ? -result : undefined)) : result;
  }
  return y == 0 ? simd::broadcast(Scalar(1)) : result;
}

constexpr double atan_term(int k) {
  return (k % 2 ? -1.0 : 1.0) / (2 * k + 1);
}

/// The angle of the point (x, y), in [−π, π].
template <simd::RealPacket P>
inline P angle(P y, P x) {
  using Scalar = simd::ScalarOf<P>;
  constexpr auto kPi = std::numbers::pi_v<Scalar>;
  const auto steep = simd::abs(y) > simd::abs(x);
  const P low = simd::abs(steep ? x : y);
  const P high = simd::abs(steep ? y : x);
  const P ratio = high == 0 ? low : (low == high ? simd::broadcast(Scalar(1)) : low / high);
  // atan r = π/4 + atan((r − 1) / (r + 1)) brings the ratio within tan(π/8).
  const auto turned = ratio > std::numbers::sqrt2_v<Scalar> - 1;
  const P t = turned ? (ratio - 1) / (ratio + 1) : ratio;
  const P t2 = t * t;
  P result = t * power_series<19, 8, atan_term>(t2);
  result = turned ? result + kPi / 4 : result;
  result = steep ? kPi / 2 - result : result;
  result = simd::times_sign(simd::broadcast(Scalar(1)), x) < 0 ? kPi - result : result;
  return simd::times_sign(result, y);
}

}  // namespace unnorm::detail
