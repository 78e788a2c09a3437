// Neighbour embedding: the options, the result and the entry points.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>

#include "unnorm/core/progress.hpp"
#include "unnorm/neighbors/nearest.hpp"

namespace unnorm {
namespace detail {
struct EmbeddedRows;
}  // namespace detail

/// Options of `fit_embedding`.
struct EmbeddingOptions {
  /// The number of coordinates of the map.
  Index dimension = 2;
  /// The nearest rows that each row is drawn towards. A caller's graph has its own number.
  Index neighbors = 15;
  /// NCE's normaliser, over its estimate. 1 keeps neighbourhoods as t-SNE does, and 4 draws compact
  /// clusters as UMAP does.
  double exaggeration = 1;
  /// The distance between rows.
  Metric metric = Metric::euclidean;
  /// The steps of gradient descent.
  int iterations = 500;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called after every tenth step, with the loss for each row; returning false cancels.
  ProgressCallback progress{};
};

/// How the fit of a map went.
struct EmbeddingSummary {
  Status status = Status::iteration_limit;  ///< `iteration_limit` once all steps are taken.
  int iterations = 0;                       ///< The steps taken.
  double neighbors_kept =
      1;  ///< The share of a row's neighbours that are as many nearest in the map.
  double graph_recall = 1;  ///< The share of the true neighbours that the search had found.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const EmbeddingSummary& summary);

/// A map of some rows, in which neighbours lie near each other.
struct Embedding {
  Eigen::MatrixXd points{};    ///< The place of each row. Equal rows have the same.
  EmbeddingSummary summary{};  ///< How the fit went.
  int threads = 0;             ///< For `transform`.
  /// A copy of the data, arranged for finding neighbours; none after a fit to a graph.
  std::shared_ptr<const detail::EmbeddedRows> rows{};

  /// The places of new rows, each on its own, among their neighbours. A fitted row gets its own.
  UNNORM_LAZY Eigen::MatrixXd transform(const DataView& X) const;
  /// The same from the `indices` of their neighbours among the fitted rows.
  UNNORM_LAZY Eigen::MatrixXd transform(const Neighbors& neighbors) const;
};

/// Maps the rows of X into a few dimensions, by telling each row's neighbours from all other rows.
UNNORM_LAZY Embedding fit_embedding(const DataView& X, const EmbeddingOptions& options = {});

/// The same from the `indices` of each row's neighbours, in which −1 stands for none.
UNNORM_LAZY Embedding fit_embedding(const Neighbors& graph, const EmbeddingOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/embedding/fit_impl.hpp"
#endif
