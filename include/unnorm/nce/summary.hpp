// What a noise-contrastive fit reports.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// How a noise-contrastive fit went. Its loss is −J/T, plus any penalty.
struct NceSummary : Summary {
  std::string noise{};     ///< The noise that was used.
  double noise_ratio = 0;  ///< ν, from the actual counts.
  /// (1 + 1/ν) times the mean probability that a data point is taken for noise: 1 when the two
  /// cannot be told apart, and near 0 when the task is too easy to teach the model much.
  double overlap = 0;
  std::string support{};       ///< The set over which Z was taken, if it is known.
  bool default_noise = false;  ///< Whether the fit chose the noise itself.
  /// Positions in θ whose optimum is infinite, because some combination of discrete values never
  /// occurs. They stopped far out, and ln Z with them. The density holds all the same.
  std::vector<Index> unbounded{};
  /// About how far `log_partition` may be from ln Z at the fitted θ, as importance sampling on the
  /// noise shows, or if that is the model's own samples, independent annealed runs. It is 0 if ln Z
  /// was fixed, and ∞ if the fit ended before an optimum.
  double log_partition_error = kInfinity<>;
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const NceSummary& summary);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/summary_impl.hpp"
#endif
