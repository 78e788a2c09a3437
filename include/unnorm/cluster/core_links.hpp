// The second step of DBSCAN: which core rows are joined by a chain of neighbours.
#pragma once

#include <atomic>
#include <vector>

#include "unnorm/cluster/core_points.hpp"
#include "unnorm/cluster/disjoint_sets.hpp"

namespace unnorm::detail {

/// The connected components of the core rows. Once all core rows of a subtree are known to be
/// connected, rows of the same component skip it, so that dense regions take linear time.
class CoreLinks {
 public:
  UNNORM_LAZY CoreLinks(const KdTree& tree, const CorePoints& cores, double limit, int threads)
      : cores_(cores),
        sets_(tree.leaves() * kPanelRows),
        representatives_(static_cast<std::size_t>(tree.nodes())) {
    for (auto& representative : representatives_)
      representative.store(kUnknown, std::memory_order_relaxed);
    parallel_for(tree.leaves(), threads, [&](Index leaf, int) {
      if (cores.in(leaf) == 0) return;
      Search search{LeafQuery(tree, leaf, limit)};
      visit(tree.root(), cores.in(leaf), search);
    });
  }

  /// A position that stands for the component of the core row at this position.
  int component(Index position) { return sets_.find(position); }

 private:
  static constexpr int kUnknown = -1;

  struct Search {
    LeafQuery query;
    int representative = kUnknown;  // of the searching leaf
  };

  /// A member of the one component that holds all core rows of a node, if that is known.
  int representative(const KdNode& node) const {
    return representatives_[node.id].load(std::memory_order_relaxed);
  }

  /// The component of all these rows of a leaf, if they have but one.
  int common_component(Index leaf, RowSet rows) {
    const int first = component(leaf * kPanelRows + std::countr_zero(rows));
    for (; rows != 0; rows &= rows - 1) {
      if (component(leaf * kPanelRows + std::countr_zero(rows)) != first) return kUnknown;
    }
    return first;
  }

  /// Those of the rows that are not known to be connected to all core rows of a node.
  RowSet unconnected(const KdNode& node, RowSet rows, const Search& search) {
    if (representative(node) == kUnknown) return rows;
    const int theirs = component(representative(node));
    if (search.representative != kUnknown)
      return component(search.representative) == theirs ? 0 : rows;
    for_each_row(rows, [&](Index row) {
      if (component(search.query.position(row)) == theirs) rows ^= only_row(row);
    });
    return rows;
  }

  /// Each pair of leaves is looked at by the later one.
  void visit(const KdNode& node, RowSet rows, Search& search) {
    if (node.first > search.query.leaf() || cores_.none_in(node)) return;
    rows = search.query.touching(node, unconnected(node, rows, search));
    if (rows == 0) return;
    if (node.is_leaf()) {
      link(node, rows, search.query);
      if (search.representative == kUnknown) {
        search.representative =
            common_component(search.query.leaf(), cores_.in(search.query.leaf()));
      }
    } else {
      for (const KdNode& child : search.query.children(node)) visit(child, rows, search);
    }
    if (representative(node) != kUnknown) return;
    const int found = find_representative(node);
    if (found != kUnknown) representatives_[node.id].store(found, std::memory_order_relaxed);
  }

  int find_representative(const KdNode& node) {
    if (node.is_leaf()) return common_component(node.first, cores_.in(node.first));
    const int left = representative(node.left());
    const int right = representative(node.right());
    if (cores_.none_in(node.left())) return right;
    if (cores_.none_in(node.right())) return left;
    if (left == kUnknown || right == kUnknown) return kUnknown;
    return component(left) == component(right) ? left : kUnknown;
  }

  /// Joins each of the rows to its core neighbours in a leaf.
  void link(const KdNode& leaf, RowSet rows, LeafQuery& query) {
    const RowSet cores = cores_.in(leaf.first);
    PanelColumn<int> components = PanelColumn<int>::Constant(representative(leaf));
    if (components[0] == kUnknown) {
      for_each_row(cores, [&](Index i) { components[i] = component(leaf.first * kPanelRows + i); });
    }
    const auto members = [&](int of) {
      return rows_where([&](Index i) { return simd::load(&components[i]) == of; });
    };
    query.look_in(leaf.first, rows);
    for_each_row(rows, [&](Index row) {
      int mine = component(query.position(row));
      RowSet joined = members(mine);
      if ((cores & ~joined) == 0) return;
      RowSet unjoined = query.neighbors(row, cores & ~joined);
      if (unjoined == 0) return;
      for (; unjoined != 0; unjoined &= ~joined) {
        const int theirs = components[std::countr_zero(unjoined)];
        joined |= members(theirs);
        mine = sets_.unite(mine, theirs);
      }
      for_each_row(joined, [&](Index i) { components[i] = mine; });
    });
  }

  const CorePoints& cores_;
  DisjointSets sets_;
  std::vector<std::atomic<int>> representatives_;
};

}  // namespace unnorm::detail
