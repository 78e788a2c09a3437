// SIMD registers as values, through the vector extension of GCC and Clang. Eigen's own packets are
// internal, and several of its array functions fall back to scalar code.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "unnorm/core/types.hpp"

namespace unnorm::simd {

/// Names the vector of `Bytes` bytes of T. GCC drops the attribute from an alias template.
template <class T, int Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

/// One register of scalars. Arithmetic, comparisons and `?:` act on each lane.
template <class Scalar>
using Packet = typename VectorOf<Scalar, kBytes>::Type;

/// The number of scalars in a packet.
template <class Scalar>
inline constexpr Index kLanes = kBytes / sizeof(Scalar);

/// The scalar type of a packet.
template <class P>
using ScalarOf = std::remove_cvref_t<decltype(P{}[0])>;

/// A packet of float or double.
template <class P>
concept RealPacket = std::same_as<P, Packet<float>> || std::same_as<P, Packet<double>>;

/// The packet at `source`, which need not be aligned.
template <class Scalar>
[[gnu::always_inline]] inline Packet<Scalar> load(const Scalar* source) {
  Packet<Scalar> packet;
  std::memcpy(&packet, source, sizeof packet);
  return packet;
}

/// `load` for a packet that is used several times. Left alone, g++ reads it again for each use.
template <class Scalar>
[[gnu::always_inline]] inline Packet<Scalar> load_once(const Scalar* source) {
  Packet<Scalar> packet = load(source);
#if defined(__AVX__) && !defined(__clang__)
  asm("" : "+v"(packet));
#endif
  return packet;
}

/// Writes a packet to `target`, which need not be aligned.
template <class Scalar>
[[gnu::always_inline]] inline void store(Scalar* target, Packet<Scalar> packet) {
  std::memcpy(target, &packet, sizeof packet);
}

/// Asks for the cache line at `address`.
[[gnu::always_inline]] inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or g++ deletes a loop that does nothing else
}

/// The same for a line that will be changed, which another core may have to give up.
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) {
  __builtin_prefetch(address, 1);
  asm volatile("");
}

/// `value` in every lane.
template <class Scalar>
[[gnu::always_inline]] inline Packet<Scalar> broadcast(Scalar value) {
  return value - Packet<Scalar>{};  // x − 0 is x even for −0, so it compiles to nothing
}

/// The larger of each pair of lanes; `a` where either is NaN.
template <class P>
[[gnu::always_inline]] inline P max(P a, P b) {
  return b > a ? b : a;
}

/// The smaller of each pair of lanes; `a` where either is NaN.
template <class P>
[[gnu::always_inline]] inline P min(P a, P b) {
  return b < a ? b : a;
}

/// The sum of all lanes, by halves.
template <class P>
[[gnu::always_inline]] inline ScalarOf<P> sum(P packet) {
  if constexpr (sizeof(P) == 2 * sizeof(ScalarOf<P>)) {
    return packet[0] + packet[1];
  } else {
    typename VectorOf<ScalarOf<P>, sizeof(P) / 2>::Type halves[2];
    std::memcpy(&halves, &packet, sizeof packet);
    return sum(halves[0] + halves[1]);
  }
}

/// The least of all lanes, by halves.
template <class P>
[[gnu::always_inline]] inline ScalarOf<P> least(P packet) {
  if constexpr (sizeof(P) == 2 * sizeof(ScalarOf<P>)) {
    return std::min<ScalarOf<P>>(packet[0], packet[1]);
  } else {
    typename VectorOf<ScalarOf<P>, sizeof(P) / 2>::Type halves[2];
    std::memcpy(&halves, &packet, sizeof packet);
    return least(min(halves[0], halves[1]));
  }
}

/// target[i] = function(sources[i]...) for the packets that hold the first `rows` entries of a
/// column. The target may be one of the sources.
template <class Scalar, class Function, class... Sources>
[[gnu::always_inline]] inline void transform_first(Index rows, Scalar* target, Function function,
                                                   const Sources*... sources) {
  for (Index i = 0; i < rows; i += kLanes<Scalar>) {
    store(target + i, function(load(sources + i)...));
  }
}

/// The same for all kBlockRows entries.
template <class Scalar, class Function, class... Sources>
inline void transform(Scalar* target, Function function, const Sources*... sources) {
  transform_first(kBlockRows, target, function, sources...);
}

}  // namespace unnorm::simd
