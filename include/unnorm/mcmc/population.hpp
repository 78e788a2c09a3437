// What an annealed run is asked for, and what it gives back.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm::detail {

/// The standard error of ln Z that is aimed at by default: a third of 5%, with a little to spare.
inline constexpr double kLogPartitionError = 0.015;

/// What a run has to deliver.
struct AnnealingOptions {
  std::uint64_t seed = 0;
  int threads = 0;
  ProgressCallback progress{};
  Index chains = 0;                ///< At least so many, which are then all kept.
  Index draws = 0;                 ///< Or else, the worth of so many independent draws.
  double tolerance = kInfinity<>;  ///< The standard error of ln Z to aim at.
  bool checked = true;             ///< Whether runs back from the model have to confirm it.
};

/// Independent islands of chains that have reached the model.
template <Real Scalar>
struct Population {
  std::vector<Matrix<Scalar>> islands{};  ///< The points that are kept of each, in random order.
  Eigen::VectorXd weights{};              ///< Of each island, with a sum of 1.
  double log_partition = 0;
  double log_partition_error = kInfinity<>;
  double effective_size = 0;  ///< Of all chains, for the mean of the variable that mixes worst.
  bool cancelled = false;
};

}  // namespace unnorm::detail
