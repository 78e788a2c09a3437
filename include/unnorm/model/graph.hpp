// Which variables of a graphical model interact.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "unnorm/core/checks.hpp"

namespace unnorm {

/// Two variables that interact, counted from 0.
using Edge = std::pair<Index, Index>;

/// The edges of a graphical model, in any order and direction. A default one joins all pairs.
class Graph {
 public:
  /// The most edges that a model may have: all pairs of about 4,500 variables.
  static constexpr Index kMaxEdges = 10'000'000;

  /// The complete graph.
  Graph() = default;
  /// These edges alone.
  Graph(std::vector<Edge> edges) : edges_(std::move(edges)) {}
  /// These edges alone, as in {{0, 1}, {1, 2}}.
  Graph(std::initializer_list<Edge> edges) : edges_(edges) {}
  /// The graph without edges.
  static Graph empty() { return std::vector<Edge>{}; }

  /// The edges (i, j) among this many variables, with i < j, in row order and each once.
  UNNORM_LAZY std::vector<Edge> edges(Index dimension,
                                      const detail::Check& check = detail::Check("Graph")) const {
    check.between("dimension", dimension, 1, kMaxEdges);
    std::vector<Edge> sorted;
    if (!edges_) {
      check.between("the number of edges", dimension * (dimension - 1) / 2, 0, kMaxEdges);
      for (Index i = 0; i < dimension; ++i) {
        for (Index j = i + 1; j < dimension; ++j) sorted.emplace_back(i, j);
      }
      return sorted;
    }
    for (const auto& [i, j] : *edges_) {
      if (i == j || std::min(i, j) < 0 || std::max(i, j) >= dimension) {
        check.refuse("the graph has the edge (", i, ", ", j,
                     "), but an edge must join two different variables from 0 to ", dimension - 1);
      }
      sorted.emplace_back(std::min(i, j), std::max(i, j));
    }
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    return sorted;
  }

 private:
  std::optional<std::vector<Edge>> edges_;
};

namespace detail {

/// The edges at each variable. A pair (j, j) is listed once, as its own neighbour.
class Adjacency {
 public:
  /// A variable at the other end of an edge, and that edge's position.
  struct Neighbor {
    int variable;
    int edge;
  };

  Adjacency(Index dimension, const std::vector<Edge>& edges) : ends_(dimension + 1) {
    for (const auto& [i, j] : edges) {
      ++ends_[i + 1];
      if (j != i) ++ends_[j + 1];
    }
    for (Index j = 0; j < dimension; ++j) ends_[j + 1] += ends_[j];
    neighbors_.resize(ends_.back());
    std::vector<Index> next = ends_;
    for (int k = 0; const auto& [i, j] : edges) {
      neighbors_[next[i]++] = {static_cast<int>(j), k};
      if (j != i) neighbors_[next[j]++] = {static_cast<int>(i), k};
      ++k;
    }
  }

  std::span<const Neighbor> operator[](Index j) const {
    return {neighbors_.data() + ends_[j], neighbors_.data() + ends_[j + 1]};
  }

 private:
  std::vector<Index> ends_;
  std::vector<Neighbor> neighbors_;
};

}  // namespace detail
}  // namespace unnorm
