// The two matrix products that linear layers need, forward and backward. A block is already laid
// out as a product kernel needs it, so unlike Eigen's general product these pack and allocate
// nothing.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "unnorm/core/multiply_add.hpp"

namespace unnorm {
namespace detail {

/// A matrix in memory, with any strides.
template <class Scalar>
struct Strided {
  Scalar* data;
  Index row_stride;
  Index column_stride;
  Scalar& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
};

/// Covers [first, last) with tiles of Size, then of smaller powers of two.
/// Calls visit(start, size) with the size as a compile-time constant.
template <int Size, class Visit>
[[gnu::always_inline]] inline void for_each_tile(Index first, Index last, const Visit& visit) {
  for (; first + Size <= last; first += Size) visit(first, std::integral_constant<int, Size>{});
  if constexpr (Size > 1) for_each_tile<std::bit_floor(Size - 1U)>(first, last, visit);
}

/// Tiles are as large as the registers allow, so that each load feeds several multiplications.
inline constexpr int kLongTile = simd::kRegisters == 32 ? 6 : 4;
inline constexpr int kShortTile = simd::kRegisters == 32 ? 4 : 3;
inline constexpr int kTilePackets = simd::kRegisters == 32 ? 4 : 2;

/// `Packets` packets of rows of `Outputs` columns of x wᵀ, where the columns of x lie `stride`
/// apart. Calls use(output, first row, packet) for each.
template <int Outputs, int Packets, class Scalar, class Use>
[[gnu::always_inline]] inline void multiply_tile(const Scalar* x, Index stride, Index inputs,
                                                 Strided<const Scalar> w, const Use& use) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  simd::Packet<Scalar> sums[Outputs][Packets] = {};
  for (Index j = 0; j < inputs; ++j) {
    simd::Packet<Scalar> rows[Packets];
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) rows[p] = simd::load_once(x + j * stride + p * kLanes);
#pragma GCC unroll 8
    for (int i = 0; i < Outputs; ++i) {
      const auto weight = simd::broadcast(w(i, j));
#pragma GCC unroll 8
      for (int p = 0; p < Packets; ++p) sums[i][p] = multiply_add(weight, rows[p], sums[i][p]);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Outputs; ++i) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) use(i, p * kLanes, sums[i][p]);
  }
}

/// out = x wᵀ for the `inputs` block columns at x and the `outputs` block columns at out, in the
/// packets that hold the first `rows` rows.
template <class Scalar>
void multiply_columns(const Scalar* x, Index inputs, Strided<const Scalar> w, Scalar* out,
                      Index outputs, Index rows = kBlockRows) {
  constexpr Index kTileRows = kTilePackets * simd::kLanes<Scalar>;
  // The columns of a block fall into few sets of the first-level cache, so a tile of many that is
  // read many times is first copied together.
  constexpr Index kMostPacked = 24 * 1024 / (kTileRows * sizeof(Scalar));
  const bool packs = inputs > 16 && inputs <= kMostPacked && outputs >= 24;
  alignas(64) Scalar packed[kMostPacked * kTileRows];
  const auto multiply_rows = [&](Index row, auto packets) {
    constexpr Index kRows = decltype(packets)::value * simd::kLanes<Scalar>;
    for (Index j = 0; packs && j < inputs; ++j) {
      std::memcpy(packed + j * kRows, x + j * kBlockRows + row, kRows * sizeof(Scalar));
    }
    for_each_tile<6>(0, outputs, [&](Index first, auto size) {
      multiply_tile<decltype(size)::value, decltype(packets)::value>(
          packs ? packed : x + row, packs ? kRows : kBlockRows, inputs,
          {&w(first, 0), w.row_stride, w.column_stride},
          [to = out + first * kBlockRows + row](int i, Index at, simd::Packet<Scalar> sum) {
            simd::store(to + i * kBlockRows + at, sum);
          });
    });
  };
  Index row = 0;
  for (; row + kTileRows <= rows; row += kTileRows) {
    multiply_rows(row, std::integral_constant<int, kTilePackets>{});
  }
  for (; row < rows; row += simd::kLanes<Scalar>) {
    multiply_rows(row, std::integral_constant<int, 1>{});
  }
}

/// Every other lane from lane `First` on: those of a, then those of b.
template <int First, class P, std::size_t... Lane>
[[gnu::always_inline]] inline P every_other(P a, P b, std::index_sequence<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (2 * Lane + First)...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){2 * Lane + First...});
#endif
}

/// out[k] = the sum of the lanes of packets[k], with far fewer shuffles than one at a time. `out`
/// has room for whole packets. Each of the sums still takes up `Width` lanes.
template <int Count, class Scalar, Index Width = simd::kLanes<Scalar>>
[[gnu::always_inline]] inline void sum_each(const simd::Packet<Scalar> (&packets)[Count],
                                            Scalar* out) {
  if constexpr (Width == 1) {
    std::memcpy(out, packets, sizeof packets);
  } else {
    simd::Packet<Scalar> folded[(Count + 1) / 2];
#pragma GCC unroll 16
    for (int k = 0; k < Count; k += 2) {
      constexpr std::make_index_sequence<simd::kLanes<Scalar>> kAll;
      const auto& next = packets[std::min(k + 1, Count - 1)];
      folded[k / 2] =
          every_other<0>(packets[k], next, kAll) + every_other<1>(packets[k], next, kAll);
    }
    sum_each<(Count + 1) / 2, Scalar, Width / 2>(folded, out);
  }
}

/// Adds the inner products of `Left` columns at a with `Right` columns at b.
template <int Left, int Right, class Scalar>
inline void add_inner_product_tile(const Scalar* a, const Scalar* b, Strided<Scalar> out) {
  simd::Packet<Scalar> sums[Left * Right] = {};
  for (Index row = 0; row < kBlockRows; row += simd::kLanes<Scalar>) {
    simd::Packet<Scalar> right[Right];
#pragma GCC unroll 8
    for (int j = 0; j < Right; ++j) right[j] = simd::load_once(b + j * kBlockRows + row);
#pragma GCC unroll 8
    for (int i = 0; i < Left; ++i) {
      const auto left = simd::load_once(a + i * kBlockRows + row);
#pragma GCC unroll 8
      for (int j = 0; j < Right; ++j) sums[i * Right + j] += left * right[j];
    }
  }
  Scalar totals[Left * Right + simd::kLanes<Scalar>];
  sum_each(sums, totals);
#pragma GCC unroll 8
  for (int i = 0; i < Left; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < Right; ++j) out(i, j) += totals[i * Right + j];
  }
}

/// out += aᵀ b for the `left` block columns at a and the `right` block columns at b.
template <class Scalar>
void add_column_inner_products(const Scalar* a, Index left, const Scalar* b, Index right,
                               Strided<Scalar> out) {
  for_each_tile<kLongTile>(0, left, [&](Index i, auto rows) {
    for_each_tile<kShortTile>(0, right, [&](Index j, auto columns) {
      add_inner_product_tile<decltype(rows)::value, decltype(columns)::value>(
          a + i * kBlockRows, b + j * kBlockRows,
          Strided<Scalar>{&out(i, j), out.row_stride, out.column_stride});
    });
  });
}

#ifdef UNNORM_COMPILED
extern template void multiply_columns(const float*, Index, Strided<const float>, float*, Index,
                                      Index);
extern template void multiply_columns(const double*, Index, Strided<const double>, double*, Index,
                                      Index);
extern template void add_column_inner_products(const float*, Index, const float*, Index,
                                               Strided<float>);
extern template void add_column_inner_products(const double*, Index, const double*, Index,
                                               Strided<double>);
#endif

/// out = x Lᵀ for a lower triangular L, without most of its zeros.
template <class Scalar>
void multiply_lower(const Block<Scalar>& x, const Matrix<Scalar>& lower, Block<Scalar>& out,
                    Index rows = kBlockRows) {
  constexpr Index kStrip = 12;  // whole tiles
  out.resize(Eigen::NoChange, lower.rows());
  for (Index first = 0; first < lower.rows(); first += kStrip) {
    const Index last = std::min(first + kStrip, lower.rows());
    multiply_columns<Scalar>(x.data(), last, {&lower(first, 0), 1, lower.rows()}, &out(0, first),
                             last - first, rows);
  }
}

}  // namespace detail

/// out = x weightsᵀ: applies a k × d matrix, stored in any order, to each sample of a block.
/// `out` is resized to k columns, and must not be `x`. Only the first `rows` rows are sure to be
/// set.
template <Real Scalar, class Weights>
void multiply(const Block<Scalar>& x, const Eigen::MatrixBase<Weights>& weights, Block<Scalar>& out,
              Index rows = kBlockRows) {
  eigen_assert(weights.cols() == x.cols() && &x != &out);
  const Weights& w = weights.derived();
  out.resize(Eigen::NoChange, w.rows());
  detail::multiply_columns<Scalar>(x.data(), x.cols(), {w.data(), w.rowStride(), w.colStride()},
                                   out.data(), out.cols(), rows);
}

/// sum += aᵀ b: the gradient of `multiply` for its weights, or a step of a covariance.
/// `sum` is a matrix or a map, stored in any order.
template <Real Scalar, class Sum>
void add_inner_products(const Block<Scalar>& a, const Block<Scalar>& b, Sum&& sum) {
  eigen_assert(sum.rows() == a.cols() && sum.cols() == b.cols());
  detail::add_column_inner_products<Scalar>(a.data(), a.cols(), b.data(), b.cols(),
                                            {sum.data(), sum.rowStride(), sum.colStride()});
}

}  // namespace unnorm
