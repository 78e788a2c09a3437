// The edges of a graph in order, and by variable.
#pragma once

#include <algorithm>

#include "unnorm/model/graph.hpp"

namespace unnorm {

UNNORM_INLINE std::vector<Edge> Graph::edges(Index dimension, const detail::Check& check) const {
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

UNNORM_INLINE detail::Adjacency::Adjacency(Index dimension, const std::vector<Edge>& edges)
    : ends_(dimension + 1) {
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

}  // namespace unnorm
