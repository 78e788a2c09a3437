// Σ BᵀB over a stream of blocks: the costly part of a covariance or a Gram matrix.
#pragma once

#include <functional>
#include <vector>

#include "unnorm/core/parallel.hpp"
#include "unnorm/core/products.hpp"

namespace unnorm::detail {

/// Fills `out` with the block of that number, padded with zeros.
template <Real Scalar = double>
using BlockSource = std::function<void(Index block, Block<Scalar>& out)>;

/// The sums over all rows of a stream of blocks.
struct CrossProducts {
  Eigen::VectorXd sums{};      ///< Σ x.
  Eigen::MatrixXd products{};  ///< Σ x xᵀ.
};

/// The width of a panel of columns: two of them fit in a second-level cache.
inline constexpr Index kPanelColumns = 48;

/// The variables that the kernel for many columns takes at once.
template <Real Scalar>
inline constexpr Index kStripColumns = kTilePackets* simd::kLanes<Scalar>;

/// Adds the products of the strip of variables at `top` with themselves and all later ones to those
/// rows of `out`. A transposed copy of the strip lets SIMD run across variables, so that no sum has
/// to be gathered from the lanes of a packet.
template <Real Scalar>
void add_strip_products(const Block<Scalar>& block, Index top, double* out) {
  constexpr Index kWidth = kStripColumns<Scalar>;
  constexpr Index kLanes = simd::kLanes<Scalar>;
  // Equal terms, as in a sparse column, all round the same way, so floats are summed in short runs.
  constexpr Index kRun = std::same_as<Scalar, float> ? 64 : kBlockRows;
  const Index d = block.cols();
  const Index width = std::min(kWidth, d - top);
  alignas(64) Scalar strip[kBlockRows][kWidth];
  for (Index first = 0; first < kBlockRows; first += kLanes) {
    for (Index j = 0; j < kWidth; ++j) {
      const Scalar* column = &block(first, top + std::min(j, width - 1));
#pragma GCC unroll 16
      for (Index i = 0; i < kLanes; ++i) strip[first + i][j] = column[i];
    }
  }
  for_each_tile<6>(top, d, [&](Index column, auto size) {
    Scalar sums[decltype(size)::value][kWidth];
    for (int i = 0; i < size; ++i) {
      for (Index j = 0; j < width; j += 8) simd::prefetch(out + (column + i) * d + top + j);
    }
    for (Index row = 0; row < kBlockRows; row += kRun) {
      multiply_tile<decltype(size)::value, kTilePackets, Scalar>(
          strip[row], kWidth, kRun, {&block(row, column), kBlockRows, 1},
          [&](int i, Index j, simd::Packet<Scalar> sum) {
            simd::store(&sums[i][j], row == 0 ? sum : sum + simd::load(&sums[i][j]));
          });
    }
    for (int i = 0; i < size; ++i) {
      double* __restrict to = out + (column + i) * d + top;
      if (width < kWidth) {
        for (Index j = 0; j < width; ++j) to[j] += sums[i][j];
      } else {
        for (Index j = 0; j < kWidth; ++j) to[j] += sums[i][j];
      }
    }
  });
}

/// Adds BᵀB to the upper triangle of a square matrix, stored column by column. The lower one is not
/// meant to be read.
inline void add_upper_products(const Block<double>& block, double* out) {
  constexpr Index kStrip = 12;  // whole tiles, both long and short
  const Index d = block.cols();
  if (d > 6 * kStripColumns<double>) {
    for (Index top = 0; top < d; top += kStripColumns<double>) add_strip_products(block, top, out);
    return;
  }
  for (Index i = 0; i < d; i += kStrip) {
    const Index rows = std::min(kStrip, d - i);
    add_column_inner_products<double>(&block(0, i), rows, block.data(), i + rows,
                                      {out + i * d, d, 1});
  }
}

/// With few columns, each thread sums its own blocks.
UNNORM_LAZY CrossProducts cross_products_by_blocks(Index count, Index d,
                                                   const BlockSource<>& source, int threads) {
  PerThread<Block<double>> blocks(threads);
  const auto add = [&](Index number, int thread, Totals& sum) {
    Block<double>& block = blocks.get(thread);
    source(number, block);
    add_upper_products(block, sum.data());
    for (Index j = 0; j < d; ++j) sum[d * d + j] += block.col(j).sum();
  };
  const Eigen::VectorXd sum = parallel_sum(count, d * d + d, threads, add, 8);
  return {sum.tail(d), Eigen::Map<const Eigen::MatrixXd>(sum.data(), d, d)};
}

/// With many, threads share a few blocks and each takes a part of the result, which is stored once.
/// Each block's sums are taken in Scalar, and added up in double.
template <Real Scalar>
CrossProducts cross_products_by_strips(Index count, Index d, const BlockSource<Scalar>& source,
                                       int threads) {
  constexpr Index kWidth = kStripColumns<Scalar>;
  CrossProducts total{Eigen::VectorXd::Zero(d), Eigen::MatrixXd::Zero(d, d)};
  std::vector<Block<Scalar>> blocks(std::clamp<Index>(4096 / d, 2, 8) / 2 * 2);
  for (Index first = 0; first < count; first += std::ssize(blocks)) {
    const Index loaded = std::min(std::ssize(blocks), count - first);
    parallel_for(loaded, threads, [&](Index b, int) { source(first + b, blocks[b]); });
    parallel_for((d + kWidth - 1) / kWidth, threads, [&](Index strip, int) {
      for (Index b = 0; b < loaded; ++b) {
        add_strip_products(blocks[b], strip * kWidth, total.products.data());
        for (Index j = strip * kWidth; j < std::min(d, (strip + 1) * kWidth); ++j) {
          total.sums[j] += blocks[b].col(j).sum();
        }
      }
    });
  }
  total.products.template triangularView<Eigen::StrictlyLower>() = total.products.transpose();
  return total;
}

/// The sums over `count` blocks of d columns. Up to 320, a copy for each thread fits in cache.
UNNORM_LAZY CrossProducts cross_products(Index count, Index d, const BlockSource<>& source,
                                         int threads) {
  if (d > 320) return cross_products_by_strips<double>(count, d, source, threads);
  CrossProducts total = cross_products_by_blocks(count, d, source, threads);
  total.products.triangularView<Eigen::StrictlyLower>() = total.products.transpose();
  return total;
}

}  // namespace unnorm::detail
