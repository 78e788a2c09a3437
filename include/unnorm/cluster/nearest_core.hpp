// The last step of DBSCAN: the core row that each border row belongs with.
#pragma once

#include "unnorm/cluster/core_points.hpp"

namespace unnorm::detail {

/// For the rows of a leaf that are not core rows, the nearest core row within the squared distance
/// `limit`. In a tie it is the one that comes first in the caller's data.
class NearestCore {
 public:
  static constexpr Index kNone = -1;

  UNNORM_LAZY NearestCore(const KdTree& tree, const CorePoints& cores, Index leaf, double limit)
      : tree_(tree), cores_(cores), query_(tree, leaf, limit) {
    search(tree.root(), tree.rows_of(leaf) & ~cores.in(leaf));
  }

  /// Its position in the tree, or kNone.
  Index of(Index row) const { return nearest_[row]; }

 private:
  UNNORM_LAZY void search(const KdNode& node, RowSet rows) {
    if (cores_.none_in(node)) return;
    rows = query_.touching(node, rows);
    if (rows == 0) return;
    if (node.is_leaf()) {
      query_.look_in(node.first, rows);
      for_each_row(rows, [&](Index row) { look_in(node.first, row); });
    } else {
      for (const KdNode& child : query_.children(node)) search(child, rows);
    }
  }

  void look_in(Index leaf, Index row) {
    double& limit = query_.limits[row];
    Index& nearest = nearest_[row];
    for_each_row(query_.measured_neighbors(row, cores_.in(leaf)), [&](Index i) {
      const Index position = leaf * kPanelRows + i;
      const double square = query_.squares[i];
      if (square > limit) return;
      if (square == limit && nearest != kNone &&
          tree_.source_row(nearest) < tree_.source_row(position)) {
        return;
      }
      limit = square;
      nearest = position;
    });
  }

  const KdTree& tree_;
  const CorePoints& cores_;
  LeafQuery query_;
  PanelColumn<Index> nearest_ = PanelColumn<Index>::Constant(kNone);
};

}  // namespace unnorm::detail
