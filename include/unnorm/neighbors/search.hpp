// What the two searches for neighbours share.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "unnorm/core/data_view.hpp"

namespace unnorm::detail {

/// A squared distance in the units of a search, and a row. The earlier row wins a tie.
using Found = std::pair<double, int>;

/// Takes the neighbours of a query, the nearest first. Several threads call it at once.
using NeighborSink = std::function<void(Index query, std::span<const Found>)>;

/// The k nearest rows so far, for each of a few queries.
class NearestLists {
 public:
  NearestLists(Index queries, Index k)
      : k_(k), heaps_(queries * k, {kInfinity<>, std::numeric_limits<int>::max()}) {}

  /// The squared distance of the farthest, or ∞ while there are fewer than k.
  double limit(Index query) const { return heaps_[query * k_].first; }

  void offer(Index query, Found found) {
    Found* heap = &heaps_[query * k_];
    if (!(found < heap[0])) return;
    Index hole = 0;
    for (Index child = 1; child < k_; child = 2 * hole + 1) {
      if (child + 1 < k_) child += static_cast<Index>(heap[child] < heap[child + 1]);
      if (!(found < heap[child])) break;
      heap[std::exchange(hole, child)] = heap[child];
    }
    heap[hole] = found;
  }

  /// A query's list, after which it takes no more offers.
  std::span<const Found> sorted(Index query) {
    const std::span list(&heaps_[query * k_], static_cast<std::size_t>(k_));
    std::ranges::sort(list);
    return list;
  }

 private:
  Index k_;
  std::vector<Found> heaps_;
};

/// What a search is built from, so that it can be built again.
struct SearchPlan {
  RowMajorMatrix<float> floats{};    ///< The rows, if they are held in float.
  RowMajorMatrix<double> doubles{};  ///< Otherwise.
  double scale = 1;
  Eigen::MatrixXd centers{};  ///< Of the cells; none for a tree.
  Eigen::VectorXd middle{};
  double reach = kInfinity<>;

  UNNORM_LAZY DataView rows() const {
    return floats.size() > 0 ? DataView(floats) : DataView(doubles);
  }
};

/// The rows of a data set, arranged for finding neighbours. A query's result does not depend on
/// the other queries.
class NeighborSearch {
 public:
  virtual ~NeighborSearch() = default;
  virtual SearchPlan plan() const = 0;

  /// What the rows were multiplied by.
  virtual double scale() const = 0;
  /// Whether `find` misses no neighbour.
  virtual bool is_exact() const = 0;
  /// The k nearest other rows of each of its own.
  virtual void find(Index k, int threads, const NeighborSink& sink) const = 0;
  /// The k nearest rows of each query; with `exactly`, whatever that costs.
  virtual void find(const DataView& queries, Index k, bool exactly, int threads,
                    const NeighborSink& sink) const = 0;
};

}  // namespace unnorm::detail
