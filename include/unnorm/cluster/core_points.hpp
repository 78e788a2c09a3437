// The first step of DBSCAN: which rows have enough neighbours.
#pragma once

#include <vector>

#include "unnorm/cluster/leaf_query.hpp"

namespace unnorm::detail {

/// The rows with at least `min_points` rows within the squared distance `limit`. Counting stops as
/// soon as there are enough, and a box that lies wholly within reach is counted without a look.
class CorePoints {
 public:
  UNNORM_LAZY CorePoints(const KdTree& tree, double limit, Index min_points, int threads)
      : tree_(tree), rows_(static_cast<std::size_t>(tree.leaves())), before_(rows_.size() + 1) {
    parallel_for(tree.leaves(), threads, [&](Index leaf, int) {
      Count count{LeafQuery(tree, leaf, limit), PanelColumn<Index>::Constant(min_points)};
      if (min_points <= tree.rows()) search(tree.root(), tree.rows_of(leaf), count);
      rows_[leaf] = count.enough;
    });
    for (Index leaf = 0; leaf < tree.leaves(); ++leaf) {
      before_[leaf + 1] = before_[leaf] + std::popcount(rows_[leaf]);
    }
  }

  /// The core rows of a leaf.
  RowSet in(Index leaf) const { return rows_[leaf]; }

  /// Whether a subtree has no core rows.
  bool none_in(const KdNode& node) const { return before_[node.first] == before_[node.last]; }

 private:
  struct Count {
    LeafQuery query;
    PanelColumn<Index> missing;
    RowSet enough = 0;

    void add(Index row, Index neighbors) {
      missing[row] -= neighbors;
      if (missing[row] <= 0) enough |= only_row(row);
    }
  };

  UNNORM_LAZY void search(const KdNode& node, RowSet rows, Count& count) const {
    LeafQuery& query = count.query;
    rows = query.touching(node, rows & ~count.enough);
    if (rows == 0) return;
    if (node.is_leaf()) {
      const RowSet present = tree_.rows_of(node.first);
      query.look_in(node.first, rows);
      for_each_row(
          rows, [&](Index row) { count.add(row, std::popcount(query.neighbors(row, present))); });
      return;
    }
    const RowSet covering = query.covering(node, rows);
    for_each_row(covering, [&](Index row) { count.add(row, tree_.size(node)); });
    for (const KdNode& child : query.children(node)) search(child, rows & ~covering, count);
  }

  const KdTree& tree_;
  std::vector<RowSet> rows_;
  std::vector<Index> before_;  // the core rows in earlier leaves
};

}  // namespace unnorm::detail
