// Options of noise-contrastive estimation.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `fit_nce`. `NceObjective` reads `noise_ratio`, `seed`, `threads` and `weights`.
struct NceOptions {
  /// ν, the number of noise points for each data point. 0 chooses it from the size of the problem;
  /// `NceObjective` reads 0 as 1.
  double noise_ratio = 0;
  /// Selects the noise points. The same seed gives the same bits at any thread count.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most L-BFGS steps to take.
  int max_iterations = 1000;
  /// The fit has converged when T · (loss − best loss) ≤ tolerance, as far as the curvature shows.
  /// Moving one standard error changes that by about ½, whatever the units.
  double tolerance = 1e-7;
  /// The model's parameters to start from, optionally followed by c. Empty means the model's own.
  Eigen::VectorXd start{};
  /// Called after each step; returning false cancels.
  ProgressCallback progress{};
  /// A weight for each row, which counts as that many copies of it; empty means all 1.
  Eigen::VectorXd weights{};
  /// Adds l1 · Σ fᵢ |θᵢ| to the loss −J/T, which sets weak parameters to exactly 0.
  double l1 = 0;
  /// Adds ½ l2 · Σ fᵢ θᵢ² to the loss.
  double l2 = 0;
  /// The factor f of each of the model's parameters in the penalties; empty means all 1.
  Eigen::VectorXd penalty_factors{};
  /// A lower bound, or −∞, for each of the model's parameters; empty means none.
  Eigen::VectorXd lower{};
  /// An upper bound, or +∞, for each of the model's parameters; empty means none.
  Eigen::VectorXd upper{};
  /// The positions of parameters that keep their values from the start.
  std::vector<Index> frozen{};
  /// Fixes ln Z, which is −c, instead of estimating it: 0 for a model that is normalised.
  std::optional<double> log_partition{};
  /// How many starts to try on a subsample. 0 means one if there is a start or the model is linear,
  /// and otherwise a few.
  int starts = 0;
  /// For `fit_nce` alone: the processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

}  // namespace unnorm
