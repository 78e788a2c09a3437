// The two matrix products that linear layers need, forward and backward. A block is already laid
// out as a product kernel needs it, so unlike Eigen's general product these pack and allocate
// nothing.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "unnorm/core/simd.hpp"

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

/// kTilePackets packets of rows of `Outputs` columns of x wᵀ.
template <int Outputs, class Scalar>
[[gnu::always_inline]] inline void multiply_tile(const Scalar* x, Index inputs,
                                                 Strided<const Scalar> w, Scalar* out) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  simd::Packet<Scalar> sums[Outputs][kTilePackets] = {};
  for (Index j = 0; j < inputs; ++j) {
    simd::Packet<Scalar> rows[kTilePackets];
#pragma GCC unroll 8
    for (int p = 0; p < kTilePackets; ++p)
      rows[p] = simd::load_once(x + j * kBlockRows + p * kLanes);
#pragma GCC unroll 8
    for (int i = 0; i < Outputs; ++i) {
      const auto weight = simd::broadcast(w(i, j));
#pragma GCC unroll 8
      for (int p = 0; p < kTilePackets; ++p) sums[i][p] += weight * rows[p];
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Outputs; ++i) {
#pragma GCC unroll 8
    for (int p = 0; p < kTilePackets; ++p)
      simd::store(out + i * kBlockRows + p * kLanes, sums[i][p]);
  }
}

/// out = x wᵀ for the `inputs` block columns at x and the `outputs` block columns at out.
template <class Scalar>
void multiply_columns(const Scalar* x, Index inputs, Strided<const Scalar> w, Scalar* out,
                      Index outputs) {
  for (Index row = 0; row < kBlockRows; row += kTilePackets * simd::kLanes<Scalar>) {
    for_each_tile<6>(0, outputs, [&](Index i, auto size) {
      multiply_tile<size>(x + row, inputs, {&w(i, 0), w.row_stride, w.column_stride},
                          out + i * kBlockRows + row);
    });
  }
}

/// The sums of neighbouring lanes: those of a, then those of b.
template <class P, std::size_t... Lane>
[[gnu::always_inline]] inline P fold(P a, P b, std::index_sequence<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (2 * Lane)...) +
         __builtin_shufflevector(a, b, (2 * Lane + 1)...);
#else
  constexpr decltype(a < b) kEven{2 * Lane...};
  return __builtin_shuffle(a, b, kEven) + __builtin_shuffle(a, b, kEven + 1);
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
      folded[k / 2] = fold(packets[k], packets[std::min(k + 1, Count - 1)],
                           std::make_index_sequence<simd::kLanes<Scalar>>{});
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
extern template void multiply_columns(const float*, Index, Strided<const float>, float*, Index);
extern template void multiply_columns(const double*, Index, Strided<const double>, double*, Index);
extern template void add_column_inner_products(const float*, Index, const float*, Index,
                                               Strided<float>);
extern template void add_column_inner_products(const double*, Index, const double*, Index,
                                               Strided<double>);
#endif

}  // namespace detail

/// out = x weightsᵀ: applies a k × d matrix, stored in any order, to each sample of a block.
/// `out` is resized to k columns, and must not be `x`.
template <Real Scalar, class Weights>
void multiply(const Block<Scalar>& x, const Eigen::MatrixBase<Weights>& weights,
              Block<Scalar>& out) {
  eigen_assert(weights.cols() == x.cols() && &x != &out);
  const Weights& w = weights.derived();
  out.resize(Eigen::NoChange, w.rows());
  detail::multiply_columns<Scalar>(x.data(), x.cols(), {w.data(), w.rowStride(), w.colStride()},
                                   out.data(), out.cols());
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
