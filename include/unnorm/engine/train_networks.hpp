// Training networks on a loss that is a mean over rows, and no contrast: a likelihood, a bound on
// one, or an error. It shares Adam, the held-out rows and the stopping rule with `train`.
#pragma once

#include <cstdint>
#include <limits>

#include "unnorm/engine/network_loss.hpp"
#include "unnorm/engine/row_split.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm::detail {

/// How networks are trained. The options of flows, autoencoders and nonlinear ICA say more.
struct NetworkTraining {
  std::uint64_t seed = 0;
  int threads = 0;
  ProgressCallback progress{};
  int max_epochs = 0;
  Index batch_size = 256;
  double learning_rate = 0;
  double weight_decay = 0;
  Index held_out_rows = 0;
  double tolerance = 0;                             ///< As in AdamOptions.
  double relative_tolerance = 0;                    ///< As in AdamOptions.
  int patience = 3;                                 ///< As in AdamOptions.
  int max_steps = std::numeric_limits<int>::max();  ///< A limit beside `max_epochs`.
  double loss_offset = 0;  ///< Added to each loss that is reported, for the units of the data.
};

/// The checked settings from a method's options, with the rate that 0 stands for.
template <class Options>
NetworkTraining network_training(const Check& check, const Options& options, double rate) {
  check.threads(options.threads);
  check.non_negative("options.max_epochs", options.max_epochs);
  check.between("options.batch_size", options.batch_size, 1, 1 << 16);
  check.non_negative("options.learning_rate", options.learning_rate);
  check.non_negative("options.weight_decay", options.weight_decay);
  check.non_negative("options.held_out_rows", static_cast<double>(options.held_out_rows));
  return {options.seed,         options.threads,
          options.progress,     options.max_epochs,
          options.batch_size,   options.learning_rate > 0 ? options.learning_rate : rate,
          options.weight_decay, options.held_out_rows};
}

/// Where training ended. The losses of the summary are means over the held-out rows.
struct TrainedNetworks {
  Eigen::VectorXf parameters;
  Summary summary;
};

/// Runs Adam from `start` on the training rows of X, until the loss on the held-out rows stops
/// falling. Throws FitError if no rate keeps the loss finite.
UNNORM_LAZY TrainedNetworks train_networks(const Check& check, const NetworkLoss& loss,
                                           const RowMajorMatrix<float>& X, RowSplit& split,
                                           const Eigen::VectorXf& start,
                                           const NetworkTraining& options);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/engine/train_networks_impl.hpp"
#endif
