// The options of density ratios and mutual information.
#pragma once

#include <cstdint>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `fit_density_ratio` and `mutual_information`.
struct DensityRatioOptions {
  /// The most bridges that a fit can have.
  static constexpr Index kMaxBridges = 128;

  /// The number of logistic fits whose sum is the log-ratio. 0 takes as many as the gap needs, and
  /// 1 turns telescoping off.
  Index bridges = 0;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called as each bridge is trained. Returning false ends all training, and the fit is completed
  /// with what each bridge starts from.
  ProgressCallback progress{};
};

}  // namespace unnorm
