// What a caller can ask of PCA.
#pragma once

#include <cstdint>
#include <ostream>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// How the components of n × d data are found. All routes give the same result.
enum class PcaRoute {
  automatic,   ///< The quickest for the shape and the number of components.
  covariance,  ///< From the d × d covariance: for tall data.
  gram,        ///< From the n × n products of the rows: for wide data.
  iteration,   ///< By a block iteration: for a few components of a large matrix.
};

/// Prints the route's name.
inline std::ostream& operator<<(std::ostream& stream, PcaRoute route) {
  constexpr const char* kNames[] = {"automatic", "covariance", "gram", "iteration"};
  return stream << kNames[static_cast<int>(route)];
}

/// Options of `fit_pca`.
struct PcaOptions {
  /// How many components to keep; 0 means all min(n, d).
  Index components = 0;
  /// Whether `transform` gives its scores unit variance.
  bool whiten = false;
  /// Seeds the start of the iteration, on which the result depends only within `tolerance`.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers. The result does not depend on it.
  int threads = 0;
  /// Instead of a count: keep the fewest components that hold this share, in (0, 1], of the
  /// variance.
  double variance_share = 0;
  /// Whether to divide each column by its standard deviation first.
  bool standardize = false;
  /// How to find the components.
  PcaRoute route = PcaRoute::automatic;
  /// The most steps of the iteration.
  int max_iterations = 500;
  /// The iteration has converged when ‖Cv − λv‖ ≤ tolerance · λ for each component.
  double tolerance = 1e-7;
  /// Told the largest ‖Cv − λv‖ / λ after each step of the iteration; returning false cancels.
  ProgressCallback progress{};
  /// The processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

}  // namespace unnorm
