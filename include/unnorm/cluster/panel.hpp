// A panel holds 64 rows with each variable contiguous, so that SIMD runs across rows.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "unnorm/core/simd.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace unnorm::detail {

/// The rows that the distance kernels take at once: few enough to stay in the first-level cache
/// while all centres stream past them, and to have a bit each in a RowSet.
inline constexpr Index kPanelRows = 64;

/// One number for each row of a panel.
template <class Scalar>
using PanelColumn = Eigen::Array<Scalar, kPanelRows, 1>;

/// The columns of one panel, or of several in turn.
template <class Scalar>
using Panels = Eigen::Array<Scalar, kPanelRows, Eigen::Dynamic>;

/// Some rows of a panel, a bit for each.
using RowSet = std::uint64_t;

/// The packet of value(0), value(1), …, put together in registers.
template <class Scalar, class Value>
[[gnu::always_inline]] inline simd::Packet<Scalar> make_packet(const Value& value) {
  return [&]<Index... Lane>(std::integer_sequence<Index, Lane...>) {
    return simd::Packet<Scalar>{static_cast<Scalar>(value(Lane))...};
  }
  (std::make_integer_sequence<Index, simd::kLanes<Scalar>>{});
}

/// A bit for each lane in which a comparison of packets holds.
template <class Comparison>
[[gnu::always_inline]] inline RowSet lanes_where(Comparison holds) {
  [[maybe_unused]] constexpr bool kNarrow = sizeof(holds[0]) == 4;
#if defined(__AVX512DQ__)
  return kNarrow ? _mm512_movepi32_mask(__m512i(holds)) : _mm512_movepi64_mask(__m512i(holds));
#elif defined(__AVX__) && !defined(__AVX512F__)
  return RowSet(kNarrow ? _mm256_movemask_ps(__m256(holds)) : _mm256_movemask_pd(__m256d(holds)));
#elif defined(__SSE2__) && !defined(__AVX__)
  return RowSet(kNarrow ? _mm_movemask_ps(__m128(holds)) : _mm_movemask_pd(__m128d(holds)));
#else
  using Word = simd::ScalarOf<Comparison>;
  return RowSet(simd::sum(holds & make_packet<Word>([](Index lane) { return 1 << lane; })));
#endif
}

/// Those of so many rows for which test(row) holds, where `test` compares a packet that starts
/// there.
template <Index Rows = kPanelRows, class Test>
[[gnu::always_inline]] inline RowSet rows_where(const Test& test) {
  RowSet rows = 0;
#pragma GCC unroll 16
  for (Index i = 0; i < Rows; i += simd::kLanes<simd::ScalarOf<decltype(test(0))>>) {
    rows |= lanes_where(test(i)) << i;
  }
  return rows;
}

/// The position of the first entry that equals a value. There must be one, in a whole packet.
inline Index first_equal(const float* entries, float value) {
  for (Index i = 0;; i += simd::kLanes<float>) {
    const RowSet equal = lanes_where(simd::load(entries + i) == value);
    if (equal != 0) return i + std::countr_zero(equal);
  }
}

/// The set of one row.
constexpr RowSet only_row(Index row) {
  return RowSet{1} << row;
}

/// Calls visit(row) for each row of the set, in rising order.
template <class Visit>
[[gnu::always_inline]] inline void for_each_row(RowSet rows, const Visit& visit) {
  for (; rows != 0; rows &= rows - 1) visit(Index{std::countr_zero(rows)});
}

/// Prefetches `count` columns of a panel.
template <class Scalar>
[[gnu::always_inline]] inline void prefetch_columns(const Scalar* first, Index count) {
  constexpr Index kLine = 64 / sizeof(Scalar);
  for (Index i = 0; i < count * kPanelRows; i += kLine) simd::prefetch(first + i);
}

/// The power of two that takes `magnitude` to about 2⁴⁰. Multiplying by it is exact, and then sums
/// of squares neither overflow nor vanish, even in float.
template <Real Scalar>
Scalar scale_for_squares(double magnitude) {
  constexpr int kLargest = std::numeric_limits<Scalar>::max_exponent - 2;
  return magnitude > 0 ? std::ldexp(Scalar(1), std::min(40 - std::ilogb(magnitude), kLargest)) : 1;
}

/// The squared distances from the rows of a panel to a point, from differences: nothing cancels.
/// The panel may have another number of `Rows`. The point's coordinates lie `stride` apart.
template <Real Scalar, Index Rows = kPanelRows, Real Coordinate>
inline void squared_distances(const Scalar* panel, const Coordinate* point, Index columns,
                              Scalar* out, Index stride = 1) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  constexpr Index kPackets = std::min<Index>(8, Rows / kLanes);
  for (Index first = 0; first < Rows; first += kPackets * kLanes) {
    simd::Packet<Scalar> sums[kPackets] = {};
    for (Index j = 0; j < columns; ++j) {
      const auto coordinate = simd::broadcast<Scalar>(point[j * stride]);
#pragma GCC unroll 8
      for (Index p = 0; p < kPackets; ++p) {
        const auto step = simd::load(panel + j * Rows + first + p * kLanes) - coordinate;
        sums[p] += step * step;
      }
    }
#pragma GCC unroll 8
    for (Index p = 0; p < kPackets; ++p) simd::store(out + first + p * kLanes, sums[p]);
  }
}

}  // namespace unnorm::detail
