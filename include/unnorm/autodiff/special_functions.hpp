// The gamma and error functions of packets.
#pragma once

#include <array>
#include <numbers>

#include "unnorm/autodiff/elementary_functions.hpp"

namespace unnorm::detail {

/// The Bernoulli numbers B₂, B₄, …, which Stirling's series needs.
inline constexpr std::array<double, 8> kBernoulli = {
    1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6, -3617.0 / 510};
constexpr double log_gamma_term(int k) {
  return kBernoulli[k] / ((2 * k + 2) * (2 * k + 1));
}
constexpr double digamma_term(int k) {
  return kBernoulli[k] / (2 * k + 2);
}

/// Γ(x) = Γ(z) / product, with z large enough for Stirling's series.
template <simd::RealPacket P>
struct RaisedArgument {
  P z;
  P product = simd::broadcast(simd::ScalarOf<P>(1));
  P product_slope{};

  explicit RaisedArgument(P x) : z(x) {
    constexpr int kSteps = std::same_as<simd::ScalarOf<P>, double> ? 8 : 4;
    const auto below = x < kSteps;
#pragma GCC unroll 8
    for (int step = 0; step < kSteps; ++step) {
      product_slope = below ? product_slope * z + product : product_slope;
      product = below ? product * z : product;
      z = below ? z + 1 : z;
    }
  }
};

/// sin πx and cos πx up to a shared sign, for the reflection Γ(x) Γ(1 − x) = π / sin πx.
template <simd::RealPacket P>
inline void half_turns(P x, P& sine, P& cosine) {
  const P fraction = x - round_down(x + simd::ScalarOf<P>(0.5));
  simd::sin_cos(fraction * std::numbers::pi_v<simd::ScalarOf<P>>, sine, cosine);
}

/// ln |Γ(x)|. Near its zeros, 1 and 2, the error is absolute: about 30 machine epsilons.
template <simd::RealPacket P>
inline P log_gamma(P x) {
  using Scalar = simd::ScalarOf<P>;
  const RaisedArgument<P> raised(x < 0 ? 1 - x : x);
  const P inverse = 1 / raised.z;
  constexpr auto kOffset = Scalar(0.41893853320467274);  // ½ ln 2π − ½
  const P result = (raised.z - Scalar(0.5)) * (simd::log(raised.z) - 1) + kOffset +
                   inverse * power_series<8, 4, log_gamma_term>(inverse * inverse) -
                   simd::log(raised.product);
  if (!any_lane(x < 0)) return result;
  P sine;
  P cosine;
  half_turns(x, sine, cosine);
  return x < 0 ? -simd::log(simd::abs(sine) * std::numbers::inv_pi_v<Scalar>) - result : result;
}

/// The derivative of ln |Γ(x)|.
template <simd::RealPacket P>
inline P digamma(P x) {
  const RaisedArgument<P> raised(x < 0 ? 1 - x : x);
  const P inverse = 1 / raised.z;
  const P result = simd::log(raised.z) - inverse / 2 -
                   inverse * inverse * power_series<8, 4, digamma_term>(inverse * inverse) -
                   raised.product_slope / raised.product;
  if (!any_lane(x < 0)) return result;
  P sine;
  P cosine;
  half_turns(x, sine, cosine);
  return x < 0 ? result - std::numbers::pi_v<simd::ScalarOf<P>> * cosine / sine : result;
}

constexpr double erf_term(int k) {
  return (k % 2 ? -2 : 2) * std::numbers::inv_sqrtpi * inverse_factorial(k) / (2 * k + 1);
}

/// Below this, the Taylor series of erf is short. Above, erfc is far enough from 1.
inline constexpr double kErfSeriesLimit = 0.75;

/// exp(−x²). The square is split into an exact part and a small rest, or its rounding would cost
/// x² units in the last place.
template <simd::RealPacket P>
inline P gaussian(P x) {
  constexpr int kDropped = simd::FormatOf<P>::kFractionBits / 2 + 1;
  const P high = simd::from_bits<P>(simd::to_bits(x) >> kDropped << kDropped);
  return simd::exp(-high * high) * power_series<4, 5, inverse_factorial>((high - x) * (high + x));
}

/// erfc |x| for |x| ≥ kErfSeriesLimit, by the trapezoidal rule with step ½ on
/// erfc x = (x/π) e^(−x²) ∫ e^(−t²) / (t² + x²) dt, less the residue of its pole.
template <simd::RealPacket P>
inline P error_tail(P x) {
  using Scalar = simd::ScalarOf<P>;
  constexpr auto kPi = std::numbers::pi_v<Scalar>;
  constexpr double kDecay = 0.77880078307140487;  // e^(−¼)
  constexpr int kNodes = std::same_as<Scalar, double> ? 12 : 8;
  x = simd::min(simd::abs(x), simd::broadcast(by_precision<Scalar>(28, 10)));  // erfc is 0 beyond
  // The terms are added as one fraction, which needs a single division.
  P numerator = simd::broadcast(Scalar(0.5));
  P denominator = x * x;
  double weight = 1;
  double ratio = kDecay;
#pragma GCC unroll 12
  for (int k = 1; k <= kNodes; ++k) {
    weight *= ratio;
    ratio *= kDecay * kDecay;
    const P pole = x * x + Scalar(k * k) / 4;
    numerator = numerator * pole + Scalar(weight) * denominator;
    denominator *= pole;
  }
  const P residue = x < 2 * kPi ? 2 / (simd::exp(4 * kPi * x) - 1) : P{};
  return x * numerator / (kPi * denominator) * gaussian(x) - residue;
}

/// erf x.
template <simd::RealPacket P>
inline P error_function(P x) {
  return simd::abs(x) < simd::ScalarOf<P>(kErfSeriesLimit)
             ? x * power_series<15, 8, erf_term>(x * x)
             : simd::times_sign(1 - error_tail(x), x);
}

/// erfc x.
template <simd::RealPacket P>
inline P complementary_error_function(P x) {
  const P tail = error_tail(x);
  return simd::abs(x) < simd::ScalarOf<P>(kErfSeriesLimit)
             ? 1 - x * power_series<15, 8, erf_term>(x * x)
             : (x < 0 ? 2 - tail : tail);
}

}  // namespace unnorm::detail
