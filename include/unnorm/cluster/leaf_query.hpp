// What the searches of DBSCAN share: one leaf of a k-d tree looks through the others.
#pragma once

#include <array>

#include "unnorm/cluster/kd_tree.hpp"

namespace unnorm::detail {

/// The rows of one leaf, as they look for their neighbours.
class LeafQuery {
 public:
  /// Neighbours lie within the squared distance `limit`.
  UNNORM_LAZY LeafQuery(const KdTree& tree, Index leaf, double limit)
      : limits(PanelColumn<double>::Constant(limit)),
        tree_(tree),
        leaf_(leaf),
        node_(tree.node_of(leaf)),
        limit_(limit),
        rows_(Eigen::Map<const Panels<double>>(tree.panel(leaf), kPanelRows, tree.cols())
                  .transpose()) {}

  Index leaf() const { return leaf_; }

  /// The position of one of these rows in the tree.
  Index position(Index row) const { return leaf_ * kPanelRows + row; }

  /// Those of the rows that may have neighbours in a node.
  RowSet touching(const KdNode& node, RowSet rows) const {
    const bool inside = node.first <= leaf_ && leaf_ < node.last;
    if (inside || rows == 0) return rows;
    // To test each wide row against a box would cost about as much as to search a leaf.
    if (tree_.is_wide()) return tree_.gap(node, tree_, node_) <= limit_ ? rows : 0;
    return rows & tree_.touching(tree_.panel(leaf_), node, limits);
  }

  /// Those of the rows that are known to have all rows of a node as neighbours.
  RowSet covering(const KdNode& node, RowSet rows) const {
    constexpr Index kFewLeaves = 32;
    if (tree_.is_wide() && node.last - node.first < kFewLeaves) return 0;
    return rows & tree_.covering(tree_.panel(leaf_), node, limits);
  }

  /// A node's children, first the one on this leaf's side.
  std::array<KdNode, 2> children(const KdNode& node) const {
    if (leaf_ < node.middle()) return {node.left(), node.right()};
    return {node.right(), node.left()};
  }

  /// Turns to another leaf, in which these rows will look.
  UNNORM_LAZY void look_in(Index other, RowSet rows) {
    other_ = other;
    if (!tree_.is_wide()) return;
    std::array<Index, kPanelRows> chosen;
    Index count = 0;
    for_each_row(rows, [&](Index row) { chosen[columns_[row] = count++] = position(row); });
    constexpr Index kTiles = kPanelRows / RoundedTiles::kRows;
    tree_.tiles().measure(tree_.rounded(), std::span(chosen).first(count), other * kTiles,
                          (other + 1) * kTiles, rounded_squares_);
  }

  /// The neighbours of a row among these rows of that leaf.
  RowSet neighbors(Index row, RowSet among) {
    if (tree_.is_wide()) {
      const RowSet possible = among & screen(row, 1);
      if (possible == 0 || (possible & ~screen(row, -1)) == 0) return possible;
    }
    return among & measure(row);
  }

  /// The same, and if there are any, sets `squares`.
  RowSet measured_neighbors(Index row, RowSet among) {
    return tree_.is_wide() && (among & screen(row, 1)) == 0 ? 0 : among & measure(row);
  }

  PanelColumn<double> limits;   ///< The squared distance within which each row looks.
  PanelColumn<double> squares;  ///< Those that `measured_neighbors` found.

 private:
  RowSet measure(Index row) {
    squared_distances(tree_.panel(other_), &rows_(0, row), tree_.cols(), squares.data());
    return rows_where([&](Index i) { return simd::load(&squares[i]) <= limits[row]; });
  }

  /// The rows that may be neighbours for a `side` of 1, and those that surely are for −1.
  RowSet screen(Index row, float side) const {
    const Rounding& x = tree_.rounded().rounding(position(row));
    const float* found = &rounded_squares_(0, columns_[row]);
    const float* slacks = &tree_.tiles().slacks()[other_ * kPanelRows];
    const float* lengths = &tree_.tiles().squares()[other_ * kPanelRows];
    const float radius = static_cast<float>(std::sqrt(limits[row])) * (1 + side * 0x1p-20F);
    const float error = side > 0 ? 0 : 3 * Rounding::kError;
    return rows_where([&](Index i) {
      const Floats reach = simd::max(radius + side * (x.slack + simd::load(slacks + i)), Floats{});
      const Floats square = simd::load(found + i) + error * (x.square + simd::load(lengths + i));
      return simd::max(square, Floats{}) < reach * reach;
    });
  }

  const KdTree& tree_;
  Index leaf_;
  KdNode node_;
  double limit_;
  Eigen::ArrayXXd rows_;
  Index other_ = 0;
  Eigen::MatrixXf rounded_squares_;
  std::array<Index, kPanelRows> columns_{};  // of each row in rounded_squares_
};

}  // namespace unnorm::detail
