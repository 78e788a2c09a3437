// Σ BᵀB over a stream of blocks: the costly part of a covariance or a Gram matrix.
#pragma once

#include <functional>
#include <vector>

#include "unnorm/core/parallel.hpp"
#include "unnorm/core/products.hpp"

namespace unnorm::detail {

/// Fills `out` with the block of that number, padded with zeros.
using BlockSource = std::function<void(Index block, Block<double>& out)>;

/// The sums over all rows of a stream of blocks.
struct CrossProducts {
  Eigen::VectorXd sums{};      ///< Σ x.
  Eigen::MatrixXd products{};  ///< Σ x xᵀ.
};

/// The width of a panel of columns: two of them fit in a second-level cache.
inline constexpr Index kPanelColumns = 48;

/// Adds the products of the panel at column `left` with that at `right` ≤ `left` to `out`, of which
/// only the upper triangle is meant to be read.
inline void add_panel_products(const Block<double>& block, Index left, Index right, double* out) {
  constexpr Index kStrip = 12;  // whole tiles, both long and short
  const Index d = block.cols();
  for (Index i = left; i < std::min(d, left + kPanelColumns); i += kStrip) {
    const Index rows = std::min(kStrip, d - i);
    add_column_inner_products<double>(&block(0, i), rows, &block(0, right),
                                      std::min(kPanelColumns, i + rows - right),
                                      {out + i * d + right, d, 1});
  }
}

/// Adds BᵀB to the upper triangle of a square matrix, stored column by column.
inline void add_upper_products(const Block<double>& block, double* out) {
  for (Index left = 0; left < block.cols(); left += kPanelColumns) {
    for (Index right = 0; right <= left; right += kPanelColumns) {
      add_panel_products(block, left, right, out);
    }
  }
}

/// With few columns, each thread sums its own blocks.
UNNORM_LAZY CrossProducts cross_products_by_blocks(Index count, Index d, const BlockSource& source,
                                                   int threads) {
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
UNNORM_LAZY CrossProducts cross_products_by_panels(Index count, Index d, const BlockSource& source,
                                                   int threads) {
  CrossProducts total{Eigen::VectorXd::Zero(d), Eigen::MatrixXd::Zero(d, d)};
  const Index panels = (d + kPanelColumns - 1) / kPanelColumns;
  std::vector<Block<double>> blocks(std::clamp<Index>(4096 / d, 2, 8));
  for (Index first = 0; first < count; first += std::ssize(blocks)) {
    const Index loaded = std::min(std::ssize(blocks), count - first);
    parallel_for(loaded, threads, [&](Index b, int) { source(first + b, blocks[b]); });
    parallel_for(panels, threads, [&](Index item, int) {
      const Index left = (panels - 1 - item) * kPanelColumns;  // the longest jobs first
      for (Index b = 0; b < loaded; ++b) {
        for (Index right = 0; right <= left; right += kPanelColumns) {
          add_panel_products(blocks[b], left, right, total.products.data());
        }
        for (Index j = left; j < std::min(d, left + kPanelColumns); ++j) {
          total.sums[j] += blocks[b].col(j).sum();
        }
      }
    });
  }
  return total;
}

/// The sums over `count` blocks of d columns. Up to 320, a copy for each thread fits in cache.
UNNORM_LAZY CrossProducts cross_products(Index count, Index d, const BlockSource& source,
                                         int threads) {
  CrossProducts total = d <= 320 ? cross_products_by_blocks(count, d, source, threads)
                                 : cross_products_by_panels(count, d, source, threads);
  total.products.triangularView<Eigen::StrictlyLower>() = total.products.transpose();
  return total;
}

}  // namespace unnorm::detail
