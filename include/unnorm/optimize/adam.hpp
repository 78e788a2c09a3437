// The optimiser of every mini-batch fit: Adam, with early stopping by a held-out loss.
#pragma once

#include <optional>

#include "unnorm/optimize/lbfgs.hpp"

namespace unnorm {

/// Returns the loss at x on the next batch and writes its gradient, or nothing if no batch is left.
using BatchObjective =
    std::function<std::optional<double>(const Eigen::VectorXd& x, Eigen::VectorXd& gradient)>;

/// Returns the loss at x on data that no batch holds.
using HeldOutLoss = std::function<double(const Eigen::VectorXd& x)>;

/// Options of `minimize_in_batches`.
struct AdamOptions {
  /// The most steps to take. The rate falls to 0 over the last third of them.
  int max_iterations = 20000;
  /// About how far a coordinate moves in one step, at first.
  double learning_rate = 3e-3;
  /// Each step shrinks x by this share of the rate.
  double weight_decay = 0;
  /// A change of the held-out loss that is too small to count, whether it is a fall or a rise.
  double tolerance = 1e-4;
  /// The held-out loss is taken at the mean of each run of this many iterates.
  int check_interval = 100;
  /// The rate is cut to a third after this many checks without a gain. The search has converged
  /// when that would happen a third time.
  int patience = 4;
  /// Called after each check with the held-out loss; returning false cancels.
  ProgressCallback progress{};
  /// The name that `progress` is told.
  std::string_view stage = "training";
  /// A further rise of the held-out loss that is put down to chance: the point is still kept.
  double setback = 0;
  /// For a loss with one optimum: the mean is taken over all iterates since the last gain.
  bool average = false;
  /// This share of the held-out loss is added to `tolerance`.
  double relative_tolerance = 0;
  /// The threads of a step, if x is long; 0 means all that OpenMP offers.
  int threads = 1;
};

/// Minimises a loss that is seen one batch at a time, until the held-out loss stops falling. All
/// coordinates should have a scale of about 1. The losses in the summary are held-out ones, and its
/// gradient is that of the last batch.
UNNORM_LAZY Minimum minimize_in_batches(const BatchObjective& objective,
                                        const HeldOutLoss& held_out, const Eigen::VectorXd& start,
                                        const AdamOptions& options = {});

namespace detail {

/// The same in either precision. It moves `x` to the result, and trusts the options.
template <Real Scalar>
Summary run_adam(
    const std::function<std::optional<double>(const Vector<Scalar>&, Vector<Scalar>&)>& objective,
    const std::function<double(const Vector<Scalar>&)>& held_out, Vector<Scalar>& x,
    const AdamOptions& options);

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/optimize/adam_impl.hpp"
#endif
