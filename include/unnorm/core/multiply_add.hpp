// The step of every product: on reals, and on pairs of 16-bit integers.
#pragma once

#include "unnorm/core/simd.hpp"

namespace unnorm::detail {

/// A packet of float.
using Floats = simd::Packet<float>;

/// A packet of int. As a factor, each lane holds two 16-bit integers.
using Ints = simd::Packet<int>;

/// Whether the processor multiplies such pairs, which takes half the time of two floats.
#if defined(__AVX512BW__) || (defined(__AVX2__) && !defined(__AVX512F__)) || \
    (defined(__SSE2__) && !defined(__AVX__))
inline constexpr bool kMultipliesPairs = true;
#else
inline constexpr bool kMultipliesPairs = false;
#endif

template <simd::RealPacket P>
[[gnu::always_inline]] inline P multiply_add(P a, P b, P sum) {
  return sum + a * b;
}

/// sum + a₀b₀ + a₁b₁ in each lane.
[[gnu::always_inline]] inline Ints multiply_add(Ints a, Ints b, Ints sum) {
#if defined(__AVX512VNNI__)
  return Ints(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
#elif defined(__AVX512BW__)
  return sum + Ints(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__) && !defined(__AVX512F__)
  return sum + Ints(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__) && !defined(__AVX__)
  return sum + Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
  return sum + ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
}

}  // namespace unnorm::detail
