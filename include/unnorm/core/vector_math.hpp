// Elementary functions of packets, good to a few units in the last place. Each reduces its argument
// to a short interval and sums a Taylor series there.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// `for_double` or `for_float`, as a Scalar.
template <Real Scalar>
constexpr Scalar by_precision(double for_double, double for_float) {
  return Scalar(std::same_as<Scalar, double> ? for_double : for_float);
}

/// 1 / n!
constexpr double inverse_factorial(int n) {
  return n == 0 ? 1 : inverse_factorial(n - 1) / n;
}

/// Σₖ Coefficient(k) xᵏ by Horner's rule, with as many terms as the precision needs.
template <int DoubleTerms, int FloatTerms, double (*Coefficient)(int), simd::RealPacket P>
[[gnu::always_inline]] inline P power_series(P x) {
  using Scalar = simd::ScalarOf<P>;
  constexpr int kTerms = std::same_as<Scalar, double> ? DoubleTerms : FloatTerms;
  static constexpr auto kCoefficients = [] {
    std::array<Scalar, kTerms> coefficients{};
    for (int k = 0; k < kTerms; ++k) coefficients[k] = Scalar(Coefficient(k));
    return coefficients;
  }();
  // Even and odd terms in chains of their own halve the latency.
  const P square = x * x;
  P chains[2];
  chains[(kTerms - 1) % 2] = simd::broadcast(kCoefficients[kTerms - 1]);
  chains[kTerms % 2] = simd::broadcast(kCoefficients[kTerms - 2]);
#pragma GCC unroll 16
  for (int k = kTerms - 3; k >= 0; --k) chains[k % 2] = chains[k % 2] * square + kCoefficients[k];
  return chains[0] + x * chains[1];
}

constexpr double expm1_term(int k) {
  return inverse_factorial(k + 1);
}
constexpr double atanh_term(int k) {
  return 2.0 / (2 * k + 1);
}
constexpr double sine_term(int k) {
  return (k % 2 ? -1 : 1) * inverse_factorial(2 * k + 1);
}
constexpr double cosine_term(int k) {
  return (k % 2 ? -1 : 1) * inverse_factorial(2 * k);
}

/// exp(x − n ln 2), where n is the integer nearest to x / ln 2.
template <simd::RealPacket P>
[[gnu::always_inline]] inline P exp_of_remainder(P x, P n) {
  using Scalar = simd::ScalarOf<P>;
  // ln 2 in two parts, the first so short that its product with n is exact.
  constexpr auto kHigh = by_precision<Scalar>(0x1.62e42feep-1, 0x1.62e4p-1);
  constexpr auto kLow = by_precision<Scalar>(1.9082149292705877e-10, 1.4286068203094173e-6);
  return power_series<13, 8, inverse_factorial>(simd::rounded(x - n * kHigh) - n * kLow);
}

}  // namespace unnorm::detail

namespace unnorm::simd {

/// exp(−|x|), but exactly 0 once it is so small that products with it could be subnormal and slow:
/// beyond |x| = 650 in double and 69 in float.
template <RealPacket P>
[[gnu::always_inline]] inline P exp_minus_abs(P x) {
  using Scalar = ScalarOf<P>;
  const P limit = broadcast(detail::by_precision<Scalar>(650, 69));
  const P exponent = -min(abs(x), limit);
  const Whole<P> n = nearest_whole(exponent * std::numbers::log2e_v<Scalar>);
  const P result = detail::exp_of_remainder(exponent, n.value) * power_of_two(n);
  return abs(x) > limit ? P{} : result;
}

/// eˣ, but 0 where that would be subnormal.
template <RealPacket P>
[[gnu::always_inline]] inline P exp(P x) {
  using Scalar = ScalarOf<P>;
  const P lowest = broadcast(detail::by_precision<Scalar>(-708, -87));
  const P clamped = min(max(x, lowest), broadcast(detail::by_precision<Scalar>(710, 89)));
  const P n = nearest_whole(clamped * std::numbers::log2e_v<Scalar>).value;
  // 2ⁿ in two factors, since it can overflow where the result does not.
  const Whole<P> half = nearest_whole(n * Scalar(0.5));
  const P result = rounded(detail::exp_of_remainder(clamped, n) * power_of_two(half)) *
                   power_of_two(nearest_whole(n - half.value));
  return x < lowest ? P{} : result;
}

/// eˣ − 1, accurate for small x.
template <RealPacket P>
inline P expm1(P x) {
  const P series = x * detail::power_series<13, 7, detail::expm1_term>(x);
  return abs(x) < ScalarOf<P>(0.35) ? series : exp(x) - 1;
}

/// √x. A loop over std::sqrt stays scalar, since that may set errno.
template <RealPacket P>
inline P sqrt(P x) {
  [[maybe_unused]] constexpr bool kDouble = std::same_as<ScalarOf<P>, double>;
#if defined(__AVX512F__) && defined(EIGEN_VECTORIZE)
  if constexpr (kDouble) return _mm512_maskz_sqrt_pd(0xff, x);
  if constexpr (!kDouble) return _mm512_maskz_sqrt_ps(0xffff, x);
#elif defined(__AVX__) && defined(EIGEN_VECTORIZE)
  if constexpr (kDouble) return _mm256_sqrt_pd(x);
  if constexpr (!kDouble) return _mm256_sqrt_ps(x);
#elif defined(__SSE2__) && defined(EIGEN_VECTORIZE)
  if constexpr (kDouble) return _mm_sqrt_pd(x);
  if constexpr (!kDouble) return _mm_sqrt_ps(x);
#else
  for (Index lane = 0; lane < kLanes<ScalarOf<P>>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
#endif
}

/// ln x, with −∞ at 0 and NaN below.
template <RealPacket P>
[[gnu::always_inline]] inline P log(P x) {
  using Scalar = ScalarOf<P>;
  using Limits = std::numeric_limits<Scalar>;
  const auto subnormal = x < Limits::min();
  P exponent;
  const P m = split_exponent(subnormal ? x * Scalar(0x1p64) : x, exponent);
  exponent = subnormal ? exponent - 64 : exponent;
  const P s = (m - 1) / (m + 1);  // ln m = 2 atanh s
  P result = s * detail::power_series<11, 5, detail::atanh_term>(s * s) +
             exponent * std::numbers::ln2_v<Scalar>;
  result = x <= Limits::max() ? result : x;
  result = x == 0 ? broadcast(-kInfinity<Scalar>) : result;
  return x < 0 ? broadcast(Limits::quiet_NaN()) : result;
}

/// ln(1 + x), accurate for small x.
template <RealPacket P>
[[gnu::always_inline]] inline P log1p(P x) {
  const P u = rounded(x + 1);
  const P correction = (x - rounded(u - 1)) / u;  // what rounding 1 + x lost, to first order
  return log(u) + (abs(correction) < 1 ? correction : P{});
}

/// 1 / (1 + e⁻ˣ), given e = exp_minus_abs(x).
template <RealPacket P>
[[gnu::always_inline]] inline P sigmoid(P x, P e) {
  return (x < 0 ? e : broadcast(ScalarOf<P>(1))) / (e + 1);
}

/// ln(1 + eˣ), given e = exp_minus_abs(x).
template <RealPacket P>
[[gnu::always_inline]] inline P softplus(P x, P e) {
  return max(x, P{}) + log1p(e);
}

/// The size of the angles that `sin_cos_of_moderate` takes.
template <Real Scalar>
inline constexpr Scalar kModerateAngle = detail::by_precision<Scalar>(1e6, 8e3);

/// sin x and cos x for |x| < kModerateAngle, with absolute error near the machine epsilon.
template <RealPacket P>
[[gnu::always_inline]] inline void sin_cos_of_moderate(P x, P& sine, P& cosine) {
  using Scalar = ScalarOf<P>;
  // π/2 in three parts, whose products with n are exact.
  constexpr auto kHigh = detail::by_precision<Scalar>(0x1.921fb544p0, 0x1.92p0);
  constexpr auto kMiddle = detail::by_precision<Scalar>(0x1.0b4611a6p-34, 0x1.fb4p-12);
  constexpr auto kLow = detail::by_precision<Scalar>(2.0222662487959506e-21, 7.549789954891882e-8);
  const Whole<P> n = nearest_whole(x * Scalar(2 / std::numbers::pi));
  const P r = rounded(rounded(x - n.value * kHigh) - n.value * kMiddle) - n.value * kLow;
  const P s = r * detail::power_series<9, 5, detail::sine_term>(r * r);
  const P c = detail::power_series<9, 6, detail::cosine_term>(r * r);
  // Each quarter turn swaps the two, and changes a sign.
  const auto swapped = (n.low_bits & 1) != 0;
  const P unsigned_sine = swapped ? c : s;
  const P unsigned_cosine = swapped ? s : c;
  sine = (n.low_bits & 2) != 0 ? -unsigned_sine : unsigned_sine;
  cosine = ((n.low_bits + 1) & 2) != 0 ? -unsigned_cosine : unsigned_cosine;
}

/// The same for any x.
template <RealPacket P>
[[gnu::always_inline]] inline void sin_cos(P x, P& sine, P& cosine) {
  using Scalar = ScalarOf<P>;
  constexpr Scalar kLimit = kModerateAngle<Scalar>;
  sin_cos_of_moderate(x, sine, cosine);
  if (sum(abs(x) < kLimit ? P{} : abs(x)) != 0) [[unlikely]] {
    for (Index lane = 0; lane < kLanes<Scalar>; ++lane) {
      if (std::abs(x[lane]) < kLimit) continue;
      sine[lane] = std::sin(x[lane]);
      cosine[lane] = std::cos(x[lane]);
    }
  }
}

}  // namespace unnorm::simd
