// Everything that depends on the bits of an IEEE 754 number.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "unnorm/core/simd.hpp"

namespace unnorm::detail {

/// The layout of a floating-point type.
template <Real Scalar>
struct Format {
  using Bits = std::conditional_t<sizeof(Scalar) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int kFractionBits = std::numeric_limits<Scalar>::digits - 1;
  static constexpr Bits kBias = std::numeric_limits<Scalar>::max_exponent - 1;
  static constexpr Bits kSignMask = Bits{1} << (8 * sizeof(Scalar) - 1);
  static constexpr Bits kExponentMask = (2 * kBias + 1) << kFractionBits;
  /// Adding this pushes the fraction out of a number, and leaves its integer in the low bits.
  static constexpr Scalar kRounder = Scalar(1.5) * Scalar(Bits{1} << kFractionBits);
};

/// Whether none of `count` contiguous values is NaN or infinite.
template <Real Scalar>
bool all_finite(const Scalar* values, Index count) {
  using F = Format<Scalar>;
  // Adding one to the exponent carries into the sign bit only if the exponent is all ones.
  constexpr auto kExponentOne = typename F::Bits{1} << F::kFractionBits;
  simd::Packet<typename F::Bits> lanes{};
  const Index in_packets = count - count % simd::kLanes<Scalar>;
  for (Index i = 0; i < in_packets; i += simd::kLanes<Scalar>) {
    decltype(lanes) bits;
    std::memcpy(&bits, values + i, sizeof bits);
    lanes |= (bits & F::kExponentMask) + kExponentOne;
  }
  typename F::Bits carries = 0;
  for (Index lane = 0; lane < simd::kLanes<Scalar>; ++lane) carries |= lanes[lane];
  for (Index i = in_packets; i < count; ++i) {
    typename F::Bits bits = 0;
    std::memcpy(&bits, values + i, sizeof bits);
    carries |= (bits & F::kExponentMask) + kExponentOne;
  }
  return (carries & F::kSignMask) == 0;
}

/// Whether no entry of a matrix or array is NaN or infinite.
template <class Derived>
bool all_finite(const Eigen::PlainObjectBase<Derived>& values) {
  return all_finite(values.data(), values.size());
}

/// Whether a value is neither NaN nor infinite.
template <Real Scalar>
bool is_finite(Scalar value) {
  using F = Format<Scalar>;
  return (std::bit_cast<typename F::Bits>(value) & F::kExponentMask) != F::kExponentMask;
}

/// Whether a value is NaN.
template <Real Scalar>
bool is_nan(Scalar value) {
  using F = Format<Scalar>;
  return (std::bit_cast<typename F::Bits>(value) & ~F::kSignMask) > F::kExponentMask;
}

}  // namespace unnorm::detail

namespace unnorm::simd {

/// The layout of a packet's scalars.
template <RealPacket P>
using FormatOf = detail::Format<ScalarOf<P>>;

/// Unsigned integers as wide as a packet's scalars.
template <RealPacket P>
using BitsOf = Packet<typename FormatOf<P>::Bits>;

/// The bits of each lane.
template <RealPacket P>
[[gnu::always_inline]] inline BitsOf<P> to_bits(P x) {
  return __builtin_bit_cast(BitsOf<P>, x);
}

/// The packet with these bits.
template <RealPacket P>
[[gnu::always_inline]] inline P from_bits(BitsOf<P> bits) {
  return __builtin_bit_cast(P, bits);
}

/// x as it was rounded: the optimiser may not cancel (a + b) − b across this call. clang has no
/// macro that says when it may reorder sums, so there the barrier always stands; it costs no
/// instruction.
template <RealPacket P>
[[gnu::always_inline]] inline P rounded(P x) {
#if defined(__clang__) || __GCC_IEC_559 == 0
#if defined(__x86_64__)
  asm("" : "+v"(x));
#elif defined(__aarch64__)
  asm("" : "+w"(x));
#else
  asm("" : "+m"(x));
#endif
#endif
  return x;
}

/// |x|.
template <RealPacket P>
[[gnu::always_inline]] inline P abs(P x) {
  return from_bits<P>(to_bits(x) & ~FormatOf<P>::kSignMask);
}

/// x, negated in the lanes where `sign` has its sign bit set.
template <RealPacket P>
[[gnu::always_inline]] inline P times_sign(P x, P sign) {
  return from_bits<P>(to_bits(x) ^ (to_bits(sign) & FormatOf<P>::kSignMask));
}

/// Integers, both as reals and in the low bits of unsigned lanes (two's complement).
template <class P>
struct Whole {
  P value;
  BitsOf<P> low_bits;
};

/// The nearest integers, for |x| < 2²² in float and 2⁵¹ in double.
template <RealPacket P>
[[gnu::always_inline]] inline Whole<P> nearest_whole(P x) {
  const P shifted = rounded(x + FormatOf<P>::kRounder);
  return {rounded(shifted - FormatOf<P>::kRounder), to_bits(shifted)};
}

/// 2ⁿ, for n within the exponents of normal numbers.
template <RealPacket P>
[[gnu::always_inline]] inline P power_of_two(const Whole<P>& n) {
  return from_bits<P>((n.low_bits + FormatOf<P>::kBias) << FormatOf<P>::kFractionBits);
}

/// Writes a positive normal x as m · 2^exponent with √½ ≤ m < √2, and returns m.
template <RealPacket P>
[[gnu::always_inline]] inline P split_exponent(P x, P& exponent) {
  using F = FormatOf<P>;
  using Scalar = ScalarOf<P>;
  constexpr auto kOne = std::bit_cast<typename F::Bits>(Scalar(1));
  constexpr auto kRootHalf = std::bit_cast<typename F::Bits>(Scalar(0.70710678118654752));
  const auto biased = (to_bits(x) + (kOne - kRootHalf)) >> F::kFractionBits;
  exponent = rounded(from_bits<P>(biased | std::bit_cast<typename F::Bits>(F::kRounder)) -
                     (F::kRounder + F::kBias));
  return from_bits<P>(to_bits(x) - (biased << F::kFractionBits) + kOne);
}

}  // namespace unnorm::simd
