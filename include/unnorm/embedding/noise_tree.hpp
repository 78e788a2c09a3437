// The noise of a map is all its other points. Far ones are taken together, at their mean, by a k-d
// tree (Barnes and Hut, 1986).
#pragma once

#include <vector>

#include "unnorm/cluster/kd_tree.hpp"
#include "unnorm/embedding/start.hpp"

namespace unnorm::detail {

/// A tree over points that move. Its boxes follow them in each step, and its order now and then.
class NoiseTree {
 public:
  static constexpr Index kLeaf = 32;

  UNNORM_LAZY NoiseTree(Index rows, Index dimension, int threads)
      : rows_(rows), dimension_(dimension), threads_(threads), order_(rows) {
    std::iota(order_.begin(), order_.end(), 0);
    panels_.resize(Eigen::NoChange, leaves() * dimension);
    nodes_.resize(3 * dimension + 1, 2 * leaves() - 1);
  }

  Index leaves() const { return (rows_ + kLeaf - 1) / kLeaf; }
  Index rows_in(Index leaf) const { return std::min(kLeaf, rows_ - leaf * kLeaf); }
  int row(Index leaf, Index i) const { return order_[leaf * kLeaf + i]; }
  /// A leaf's points, coordinate by coordinate, filled up with copies of the last.
  const float* panel(Index leaf) const { return &panels_(0, leaf * dimension_); }

  /// Takes new places, and with `reorder` sorts them into leaves afresh.
  UNNORM_LAZY void update(const Places& places, bool reorder) {
    std::vector<KdNode> parts;
    divide(root(), 4, places, reorder, parts);
    parallel_for(std::ssize(parts), threads_,
                 [&](Index i, int) { build(parts[i], places, reorder); });
    join_top(root(), 4);
  }

  /// The rows in the order of the leaves. The caller must then number them by their place in it.
  std::vector<int> take_order() {
    std::vector<int> order(order_);
    std::iota(order_.begin(), order_.end(), 0);
    return order;
  }

  /// What stands for all points as a leaf sees them.
  struct View {
    std::vector<int> nodes;   ///< Each as one point.
    std::vector<int> leaves;  ///< With all their points.
  };

  /// Calls use(first coordinate, stride of the others, weight) for each point of a view.
  template <class Use>
  [[gnu::always_inline]] void for_each_point(const View& view, const Use& use) const {
    for (const int id : view.nodes) use(&nodes_(2 * dimension_, id), 1, nodes_(3 * dimension_, id));
    for (const int leaf : view.leaves) {
      const float* points = panel(leaf);
      for (Index i = 0, count = rows_in(leaf); i < count; ++i) use(points + i, kLeaf, 1.F);
    }
  }

  /// Sets a leaf's view, which serves until the tree is reordered. A node is one point if its
  /// squared diagonal is less than `coarseness` times 1 + its squared distance, since the kernel is
  /// then nearly flat across it.
  UNNORM_LAZY void look_from(Index leaf, float coarseness, View& view) const {
    const Index d = dimension_;
    view.nodes.clear();
    view.leaves.clear();
    KdNode own = root();
    while (!own.is_leaf()) own = leaf < own.middle() ? own.left() : own.right();
    const float* box = &nodes_(0, own.id);
    KdNode stack[64] = {root()};
    for (int top = 1; top > 0;) {
      const KdNode node = stack[--top];
      const float* other = &nodes_(0, node.id);
      float diagonal = 0;
      float gap = 1;
      for (Index j = 0; j < d; ++j) {
        const float side = other[d + j] - other[j];
        const float mean = other[2 * d + j];
        const float step = std::max({box[j] - mean, mean - box[d + j], 0.F});
        diagonal += side * side;
        gap += step * step;
      }
      if (diagonal < coarseness * gap && (leaf < node.first || leaf >= node.last)) {
        view.nodes.push_back(static_cast<int>(node.id));
      } else if (node.is_leaf()) {
        view.leaves.push_back(static_cast<int>(node.first));
      } else {
        stack[top++] = node.right();
        stack[top++] = node.left();
      }
    }
  }

 private:
  KdNode root() const { return {0, 0, leaves()}; }
  auto lowest(Index id) { return nodes_.col(id).head(dimension_); }
  auto highest(Index id) { return nodes_.col(id).segment(dimension_, dimension_); }
  auto mean(Index id) { return nodes_.col(id).segment(2 * dimension_, dimension_); }
  float& weight(Index id) { return nodes_(3 * dimension_, id); }

  /// Lists the subtrees at this depth.
  UNNORM_LAZY void divide(const KdNode& node, int depth, const Places& places, bool reorder,
                          std::vector<KdNode>& parts) {
    if (depth == 0 || node.is_leaf()) return parts.push_back(node);
    if (reorder) split(node, places);
    for (const KdNode& child : {node.left(), node.right()})
      divide(child, depth - 1, places, reorder, parts);
  }

  UNNORM_LAZY void join_top(const KdNode& node, int depth) {
    if (depth == 0 || node.is_leaf()) return;
    join_top(node.left(), depth - 1);
    join_top(node.right(), depth - 1);
    join(node);
  }

  UNNORM_LAZY void build(const KdNode& node, const Places& places, bool reorder) {
    if (node.is_leaf()) return fill(node, places);
    if (reorder) split(node, places);
    build(node.left(), places, reorder);
    build(node.right(), places, reorder);
    join(node);
  }

  /// Divides a node's points near the median of the coordinate that varies most in a sample.
  UNNORM_LAZY void split(const KdNode& node, const Places& places) {
    const std::span rows(&order_[node.first * kLeaf],
                         std::min(rows_, node.last * kLeaf) - node.first * kLeaf);
    std::pair<float, Index> widest{-1, 0};
    for (Index j = 0; j < dimension_; ++j) {
      Eigen::Array<float, kLeaf, 1> values;
      for (Index i = 0; i < kLeaf; ++i) values[i] = places(rows[i * rows.size() / kLeaf], j);
      widest = std::max(widest, {(values - values.mean()).square().sum(), j});
    }
    std::vector<std::pair<float, int>> keyed(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      keyed[i] = {places(rows[i], widest.second), rows[i]};
    std::ranges::nth_element(keyed, keyed.begin() + (node.middle() - node.first) * kLeaf, {},
                             &std::pair<float, int>::first);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = keyed[i].second;
  }

  UNNORM_LAZY void fill(const KdNode& leaf, const Places& places) {
    const Index count = rows_in(leaf.first);
    for (Index j = 0; j < dimension_; ++j) {
      auto column = panels_.col(leaf.first * dimension_ + j);
      for (Index i = 0; i < kLeaf; ++i)
        column[i] = places(row(leaf.first, std::min(i, count - 1)), j);
      lowest(leaf.id)[j] = column.minCoeff();
      highest(leaf.id)[j] = column.maxCoeff();
      mean(leaf.id)[j] = column.head(count).mean();
    }
    weight(leaf.id) = static_cast<float>(count);
  }

  UNNORM_LAZY void join(const KdNode& node) {
    const Index a = node.left().id;
    const Index b = node.right().id;
    weight(node.id) = weight(a) + weight(b);
    lowest(node.id) = lowest(a).min(lowest(b));
    highest(node.id) = highest(a).max(highest(b));
    mean(node.id) = mean(a) + weight(b) / weight(node.id) * (mean(b) - mean(a));
  }

  Index rows_;
  Index dimension_;
  int threads_;
  std::vector<int> order_;
  Eigen::Array<float, kLeaf, Eigen::Dynamic> panels_;
  Eigen::ArrayXXf nodes_;  // a column each: the box's two corners, the mean and the weight
};

}  // namespace unnorm::detail
