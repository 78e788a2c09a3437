// Exact neighbours in few columns, by the k-d tree of DBSCAN.
#pragma once

#include "unnorm/cluster/kd_tree.hpp"
#include "unnorm/neighbors/search.hpp"

namespace unnorm::detail {

/// The queries have a tree too, so that the rows of a leaf can search together.
class TreeSearch final : public NeighborSearch {
 public:
  UNNORM_LAZY TreeSearch(const DataView& x, double scale, int threads)
      : scale_(scale), tree_(x, scale, threads) {}

  SearchPlan plan() const override {
    SearchPlan plan{.doubles = RowMajorMatrix<double>(tree_.rows(), tree_.cols()), .scale = scale_};
    for (Index p = 0; p < tree_.rows(); ++p) {
      const double* row = tree_.panel(p / kPanelRows) + p % kPanelRows;
      for (Index j = 0; j < tree_.cols(); ++j)
        plan.doubles(tree_.source_row(p), j) = row[j * kPanelRows] / scale_;
    }
    return plan;
  }

  double scale() const override { return scale_; }
  bool is_exact() const override { return true; }

  void find(Index k, int threads, const NeighborSink& sink) const override {
    search(tree_, k, threads, sink);
  }

  void find(const DataView& queries, Index k, bool, int threads,
            const NeighborSink& sink) const override {
    search(KdTree(queries, scale_, threads), k, threads, sink);
  }

 private:
  struct Leaf {
    const KdTree& tree;
    KdNode node;
    NearestLists lists;
    PanelColumn<double> limits = PanelColumn<double>::Constant(kInfinity<>);
  };

  UNNORM_LAZY void search(const KdTree& queries, Index k, int threads,
                          const NeighborSink& sink) const {
    parallel_for(queries.leaves(), threads, [&](Index number, int) {
      Leaf leaf{queries, queries.node_of(number), NearestLists(kPanelRows, k)};
      visit(tree_.root(), queries.rows_of(number), leaf);
      for_each_row(queries.rows_of(number), [&](Index i) {
        sink(queries.source_row(number * kPanelRows + i), leaf.lists.sorted(i));
      });
    });
  }

  UNNORM_LAZY void visit(const KdNode& node, RowSet rows, Leaf& leaf) const {
    rows &= tree_.touching(leaf.tree.panel(leaf.node.first), node, leaf.limits);
    if (rows == 0) return;
    if (node.is_leaf())
      return for_each_row(rows, [&](Index row) { look_in(node.first, row, leaf); });
    const auto gap = [&](const KdNode& child) { return tree_.gap(child, leaf.tree, leaf.node); };
    const bool left_first = &leaf.tree == &tree_ ? leaf.node.first < node.middle()
                                                 : gap(node.left()) <= gap(node.right());
    visit(left_first ? node.left() : node.right(), rows, leaf);
    visit(left_first ? node.right() : node.left(), rows, leaf);
  }

  void look_in(Index other, Index row, Leaf& leaf) const {
    PanelColumn<double> squares;
    squared_distances(tree_.panel(other), leaf.tree.panel(leaf.node.first) + row, tree_.cols(),
                      squares.data(), kPanelRows);
    RowSet inside = tree_.rows_of(other) & rows_where([&](Index i) {
                      return simd::load(&squares[i]) <= leaf.limits[row];
                    });
    if (&leaf.tree == &tree_ && other == leaf.node.first) inside &= ~only_row(row);
    for_each_row(inside, [&](Index i) {
      leaf.lists.offer(row, {squares[i], tree_.source_row(other * kPanelRows + i)});
    });
    // A row that has found k copies of itself looks no further, or many copies would take n² steps.
    leaf.limits[row] = leaf.lists.limit(row) > 0 ? leaf.lists.limit(row) : -1;
  }

  double scale_;
  KdTree tree_;
};

}  // namespace unnorm::detail
