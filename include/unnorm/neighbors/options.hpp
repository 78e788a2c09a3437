// Options of the search for neighbours.
#pragma once

#include <cstdint>

namespace unnorm {

/// How the distance between two rows is measured.
enum class Metric {
  euclidean,  ///< ‖x − y‖.
  cosine,     ///< 1 − cos of their angle. A row of zeros has none, and is refused.
};

/// Options of `nearest_neighbors`.
struct NeighborOptions {
  /// The distance.
  Metric metric = Metric::euclidean;
  /// The share of the true neighbours to aim for, where finding all would be slow. 1 finds all.
  double recall = 0.99;
  /// Fixes an approximate result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
};

}  // namespace unnorm
