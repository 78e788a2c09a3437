// Uniform numbers a packet at a time. A move of one spin costs little more than its random number.
#pragma once

#include <cstdint>

#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// xoshiro256++ (Blackman and Vigna, 2021), with a stream in each 64-bit lane.
class PacketRandom {
 public:
  explicit PacketRandom(Random& seeds) {
    for (Bits& word : state_) {
      for (Index lane = 0; lane < simd::kLanes<double>; ++lane) word[lane] = seeds.bits();
    }
  }

  /// Fills a column with uniform numbers on (0, 1), whose distribution is symmetric about ½.
  template <Real Scalar>
  void fill(Column<Scalar>& out) {
    using P = simd::Packet<Scalar>;
    constexpr int kDropped = 8 * sizeof(Scalar) - Format<Scalar>::kFractionBits;
    constexpr Scalar kAlmostOne = 1 - std::numeric_limits<Scalar>::epsilon() / 2;
    const auto one = simd::to_bits(simd::broadcast(Scalar(1)));
    PacketRandom local = *this;  // a copy stays in registers
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
      const auto fraction = std::bit_cast<simd::BitsOf<P>>(local.next()) >> kDropped;
      simd::store(&out[i], simd::from_bits<P>(one | fraction) - kAlmostOne);
    }
    *this = local;
  }

 private:
  using Bits = simd::Packet<std::uint64_t>;

  static Bits rotated(Bits x, int by) { return (x << by) | (x >> (64 - by)); }

  Bits next() {
    const Bits result = rotated(state_[0] + state_[3], 23) + state_[0];
    const Bits shifted = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = rotated(state_[3], 45);
    return result;
  }

  Bits state_[4];
};

}  // namespace unnorm::detail
