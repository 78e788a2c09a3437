// Which variables of a graphical model interact.
#pragma once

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
  std::vector<Edge> edges(Index dimension,
                          const detail::Check& check = detail::Check("Graph")) const;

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

  Adjacency(Index dimension, const std::vector<Edge>& edges);

  std::span<const Neighbor> operator[](Index j) const {
    return {neighbors_.data() + ends_[j], neighbors_.data() + ends_[j + 1]};
  }

 private:
  std::vector<Index> ends_;
  std::vector<Neighbor> neighbors_;
};

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/graph_impl.hpp"
#endif
