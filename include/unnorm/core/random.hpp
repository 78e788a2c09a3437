// The one source of random numbers. The standard distributions differ between standard libraries,
// so none of them is used.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "unnorm/core/vector_math.hpp"

namespace unnorm {

/// A stream of random numbers: SplitMix64 (Steele, Lea and Flood, 2014). Streams are free to
/// create, so each block of rows gets its own, and threads cannot change what is drawn.
class Random {
 public:
  /// The stream for this seed, purpose (any name) and index (usually a block's).
  explicit Random(std::uint64_t seed, std::string_view purpose = {}, Index index = 0)
      : state_(mix(seed + kStep)) {
    for (const char letter : purpose) state_ = mix(state_ + static_cast<unsigned char>(letter));
    state_ = mix(state_ + mix(static_cast<std::uint64_t>(index) + kStep));
  }

  /// 64 random bits.
  std::uint64_t bits() { return mix(state_ += kStep); }

  /// Uniform on (0, 1): never 0 or 1.
  template <Real Scalar = double>
  Scalar uniform() {
    constexpr int kBits = std::numeric_limits<Scalar>::digits - 1;
    const auto integer = static_cast<std::int64_t>(bits() >> (64 - kBits));
    return (static_cast<Scalar>(integer) + Scalar(0.5)) * (Scalar(1) / (std::int64_t{1} << kBits));
  }

  /// Uniform on 0, …, count − 1. The bias, count / 2⁶⁴, is too little for any sample to show.
  Index below(Index count) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(count));
  }

  /// Exponential with mean 1.
  double exponential() { return -std::log(uniform()); }

  /// Standard normal, by the Box–Muller transform.
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Fills a Block, Column, matrix or vector with uniform numbers on (0, 1).
  template <class Derived>
  void fill_uniform(Eigen::PlainObjectBase<Derived>& out) {
    Random local = *this;  // a copy stays in a register
    for (Index i = 0; i < out.size(); ++i)
      out.data()[i] = local.uniform<typename Derived::Scalar>();
    *this = local;
  }

  /// Fills a Block, Column, matrix or vector with standard normal numbers.
  template <class Derived>
  void fill_normal(Eigen::PlainObjectBase<Derived>& out) {
    fill_normal(out.data(), out.size());
  }

  /// Puts the items in random order.
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }

  /// min(count, total) of the numbers 0, …, total − 1, in ascending order: one from each of that
  /// many equal intervals, so that a subsample covers a whole recording.
  UNNORM_LAZY std::vector<Index> subsample(Index total, Index count) {
    count = std::min(count, total);
    std::vector<Index> chosen(static_cast<std::size_t>(count));
    for (Index i = 0; i < count; ++i) {
      const Index first = total * i / count;
      chosen[i] = first + below(total * (i + 1) / count - first);
    }
    return chosen;
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  template <Real Scalar>
  void fill_normal(Scalar* out, Index count) {
    constexpr Index kPairs = kBlockRows / 2;
    Eigen::Array<Scalar, kPairs, 1> radius;
    Eigen::Array<Scalar, kPairs, 1> turn;
    Column<Scalar> normals;
    for (Index first = 0; first < count; first += kBlockRows) {
      fill_uniform(radius);
      fill_uniform(turn);
      for (Index i = 0; i < kPairs; i += simd::kLanes<Scalar>) {
        simd::store(&radius[i], Scalar(-2) * simd::log(simd::load(&radius[i])));
      }
      radius = radius.sqrt();
      for (Index i = 0; i < kPairs; i += simd::kLanes<Scalar>) {
        simd::Packet<Scalar> sine;
        simd::Packet<Scalar> cosine;
        simd::sin_cos(simd::load(&turn[i]) * Scalar(2 * std::numbers::pi), sine, cosine);
        simd::store(&normals[i], simd::load(&radius[i]) * sine);
        simd::store(&normals[kPairs + i], simd::load(&radius[i]) * cosine);
      }
      std::copy_n(normals.data(), std::min(kBlockRows, count - first), out + first);
    }
  }

  std::uint64_t state_;
};

}  // namespace unnorm
