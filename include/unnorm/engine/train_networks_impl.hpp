// The steps, the checks and the threads with which Adam trains networks.
#pragma once

#include <algorithm>
#include <optional>

#include "unnorm/engine/network_objective.hpp"
#include "unnorm/engine/train_networks.hpp"
#include "unnorm/optimize/adam.hpp"

namespace unnorm::detail {

template <class>
TrainedNetworks train_networks(const Check& check, const NetworkLoss& loss,
                               const RowMajorMatrix<float>& X, RowSplit& split,
                               const Eigen::VectorXf& start, const NetworkTraining& options) {
  constexpr Index kUsualSteps = 30'000;
  constexpr Index kWorthThreads = 1 << 19;  // parameters times rows
  const Index batch = std::min(options.batch_size, split.size());
  const Index per_epoch = (split.size() - 1) / batch + 1;
  const Index steps = options.max_epochs > 0 ? options.max_epochs * per_epoch
                                             : std::max(kUsualSteps, 10 * per_epoch);
  const int threads = start.size() * batch < kWorthThreads ? 1 : options.threads;
  const auto held_out_rows = static_cast<double>(split.held_out().size());
  const AdamOptions adam{
      .max_iterations = static_cast<int>(std::min<Index>(steps, options.max_steps)),
      .learning_rate = options.learning_rate,
      .weight_decay = options.weight_decay,
      .tolerance = options.tolerance * std::max(1.0, std::sqrt(1000 / held_out_rows)),
      // A network learns few rows by heart in few steps.
      .check_interval = static_cast<int>(std::clamp<Index>(8 * per_epoch, 20, 131072 / batch + 20)),
      .patience = options.patience,
      .progress = options.progress,
      .relative_tolerance = options.relative_tolerance,
      .threads = threads};
  NetworkObjective objective(loss, X, threads);
  Random seeds(options.seed, "steps");
  TrainedNetworks trained{start, {}};
  trained.summary = run_adam<float>(
      [&](const Eigen::VectorXf& theta, Eigen::VectorXf& gradient) -> std::optional<double> {
        return objective(theta, split.next(batch), seeds.bits(), &gradient);
      },
      [&](const Eigen::VectorXf& theta) {
        return objective(theta, split.held_out(), options.seed) + options.loss_offset;
      },
      trained.parameters, adam);
  if (trained.summary.status == Status::stalled) {
    check.fail(Cause::precision_lost, "the loss overflows even at a small share of the rate ",
               options.learning_rate, "; lower options.learning_rate");
  }
  return trained;
}

}  // namespace unnorm::detail
