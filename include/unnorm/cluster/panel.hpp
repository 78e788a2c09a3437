// A panel holds 64 rows with each variable contiguous, so that SIMD runs across rows.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "unnorm/core/simd.hpp"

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

/// The rows for which test(row) holds, where `test` compares a packet that starts there.
template <class Test>
[[gnu::always_inline]] inline RowSet rows_where(const Test& test) {
  using Word = std::make_unsigned_t<simd::ScalarOf<decltype(test(0))>>;
  constexpr Index kWordBits = std::numeric_limits<Word>::digits;
  const auto lane_bits = make_packet<Word>([](Index lane) { return 1 << lane; });
  RowSet rows = 0;
#pragma GCC unroll 2
  for (Index first = 0; first < kPanelRows; first += kWordBits) {
    simd::Packet<Word> bits = {};
#pragma GCC unroll 8
    for (Index i = 0; i < kWordBits; i += simd::kLanes<Word>) {
      bits |= test(first + i) ? lane_bits << i : simd::Packet<Word>{};
    }
    rows |= RowSet{simd::sum(bits)} << first;
  }
  return rows;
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
