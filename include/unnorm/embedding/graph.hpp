// The graph of neighbours, with each edge at both its ends.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "unnorm/core/parallel.hpp"

namespace unnorm::detail {

/// Each row's neighbours, a row each; −1 stands for none.
using NeighborTable = RowMajorMatrix<int>;

/// The table with row order[i] as row i, and its entries renamed to match.
UNNORM_LAZY NeighborTable renumbered(const NeighborTable& table, const std::vector<int>& order,
                                     int threads) {
  std::vector<int> names(order.size());
  for (int i = 0; i < std::ssize(order); ++i) names[order[i]] = i;
  NeighborTable result(table.rows(), table.cols());
  parallel_for(table.rows(), threads, [&](Index i, int) {
    result.row(i) =
        table.row(order[i]).unaryExpr([&](int row) { return row < 0 ? row : names[row]; });
  });
  return result;
}

/// The weights p = (A + Aᵀ) / 2k, for the matrix A of neighbours, so that a row's sum to about 1.
class NeighborGraph {
 public:
  /// An edge's other end, and whether each end lists the other.
  struct Link {
    unsigned row : 31;
    unsigned is_mutual : 1;
  };

  /// A row must not list itself, nor another twice.
  UNNORM_LAZY NeighborGraph(const NeighborTable& table, int threads) : ends_(table.rows() + 1) {
    Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> mutual(table.rows(),
                                                                               table.cols());
    parallel_for(table.rows(), threads, [&](Index i, int) {
      for (Index j = 0; j < table.cols(); ++j) {
        mutual(i, j) = table(i, j) >= 0 && (table.row(table(i, j)).array() == i).any();
      }
    });
    const auto for_each_link = [&](const auto& use) {
      for (Index i = 0; i < table.rows(); ++i) {
        for (Index j = 0; j < table.cols(); ++j) {
          if (table(i, j) < 0) continue;
          use(i, table(i, j), mutual(i, j));
          if (!mutual(i, j)) use(table(i, j), i, false);
        }
      }
    };
    for_each_link([&](Index from, Index, bool) { ++ends_[from + 1]; });
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), Index{0});
    const Index listed = (table.array() >= 0).count();
    links_.resize(2 * listed - mutual.count());
    for_each_link([&](Index from, Index to, bool both) {
      links_[ends_[from + 1]++] = {static_cast<unsigned>(to) & 0x7fffffff, both};
    });
    unit_ = static_cast<float>(size()) / static_cast<float>(2 * std::max<Index>(listed, 1));
  }

  Index size() const { return std::ssize(ends_) - 1; }
  std::span<const Link> operator[](Index row) const {
    return {links_.data() + ends_[row], links_.data() + ends_[row + 1]};
  }
  float weight(Link link) const { return unit_ * static_cast<float>(1 + link.is_mutual); }

 private:
  std::vector<Index> ends_;
  std::vector<Link> links_;
  float unit_ = 0;
};

}  // namespace unnorm::detail
