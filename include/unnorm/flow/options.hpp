// What a caller can ask of a flow.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `fit_flow`.
struct FlowOptions {
  /// The width of each hidden layer. Empty chooses three, to suit the size of the data.
  std::vector<Index> hidden{};
  /// The number of Gaussians for each variable, at most 64. 0 chooses it.
  Index components = 0;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the held-out loss each time that it is taken; returning false cancels.
  ProgressCallback progress{};
  /// The most passes over the rows. 0 means 10, or 30,000 batches if that is more.
  int max_epochs = 0;
  /// The number of rows in a batch. Multiples of 64 waste no work.
  Index batch_size = 256;
  /// Adam's first rate. 0 chooses it.
  double learning_rate = 0;
  /// Each step shrinks the weights by this share of the rate.
  double weight_decay = 0.03;
  /// The number of rows to hold out. 0 means a tenth, but at most 8,192.
  Index held_out_rows = 0;
};

}  // namespace unnorm
