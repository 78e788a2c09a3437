// Which rows are copies of each other.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "unnorm/core/data_view.hpp"

namespace unnorm::detail {

/// The first copy of each distinct row, and which of those each row equals.
struct DistinctRows {
  std::vector<Index> firsts;
  std::vector<int> of_row;

  UNNORM_LAZY DistinctRows(const DataView& x, int threads) : of_row(x.rows()) {
    std::vector<std::pair<std::uint64_t, int>> hashes(x.rows());
    PerThread<Block<double>> blocks(threads);
    parallel_for(x.blocks(), threads, [&](Index b, int thread) {
      Block<double>& block = blocks.get(thread);
      x.load(b, block);
      std::uint64_t sums[kBlockRows] = {};
      for (Index j = 0; j < x.cols(); ++j) {
        for (Index i = 0; i < kBlockRows; ++i) {
          const auto bits = block(i, j) == 0 ? 0 : std::bit_cast<std::uint64_t>(block(i, j));
          sums[i] = std::rotl((sums[i] ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15, 29);
        }
      }
      for (Index i = 0; i < rows_in_block(x.rows(), b); ++i)
        hashes[b * kBlockRows + i] = {sums[i], b * kBlockRows + i};
    });
    std::ranges::sort(hashes);
    const auto same = [&](Index a, Index b) {
      Index j = 0;
      while (j < x.cols() && x(a, j) == x(b, j)) ++j;
      return j == x.cols();
    };
    for (std::size_t i = 0, run = 0; i < hashes.size(); ++i) {
      if (hashes[i].first != hashes[run].first) run = i;
      std::size_t first = run;
      while (first < i && !same(hashes[first].second, hashes[i].second)) ++first;
      of_row[hashes[i].second] = hashes[first].second;
    }
    for (Index row = 0; row < x.rows(); ++row) {
      const bool is_first = of_row[row] == row;
      of_row[row] = is_first ? static_cast<int>(firsts.size()) : of_row[of_row[row]];
      if (is_first) firsts.push_back(row);
    }
  }
};

}  // namespace unnorm::detail
