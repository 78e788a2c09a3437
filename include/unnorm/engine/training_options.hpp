// Options of training in mini-batches.
#pragma once

#include <cstdint>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `train_nce`, `train_conditional_nce` and `train_ranking_nce`.
struct TrainingOptions {
  /// ν, the number of noise points for each data point. 0 chooses it.
  double noise_ratio = 0;
  /// Selects the batches, the held-out rows and the noise, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most batches to train on.
  int max_iterations = 20000;
  /// A change of the held-out loss counts if it exceeds this, once summed over the held-out rows.
  double tolerance = 0.5;
  /// The model's parameters to start from. Empty means the model's own.
  Eigen::VectorXd start{};
  /// Called with the held-out loss each time that it is taken; returning false cancels.
  ProgressCallback progress{};
  /// The number of data points in a batch. Multiples of 256 waste no work.
  Index batch_size = 512;
  /// Adam's first rate. 0 chooses it.
  double learning_rate = 0;
  /// The number of rows to hold out. 0 means a tenth, but at most 8,192; and 8,192 from a callback
  /// that gives 40,960 rows or more.
  Index held_out_rows = 0;
  /// Each step shrinks a network's weights by this share of the rate.
  double weight_decay = 0;
  /// For `train_nce` alone: the processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

}  // namespace unnorm
