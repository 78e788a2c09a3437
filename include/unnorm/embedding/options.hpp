// The options of a map, and the summary of its fit.
#pragma once

#include <cstdint>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"
#include "unnorm/neighbors/options.hpp"

namespace unnorm {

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

}  // namespace unnorm
