// Logistic regression between two samples in mini-batches, for models that could learn them by
// heart.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "unnorm/engine/mini_batches.hpp"
#include "unnorm/ratio/folds.hpp"

namespace unnorm::detail {

/// One side of a contrast, with its rows in random order.
template <Real Scalar>
struct ContrastSide {
  RowMajorMatrix<Scalar> inputs;
  Vector<Scalar> offsets;  ///< A first estimate of the log-ratio at each row.

  ContrastSide(Index rows, Index columns)
      : inputs(rows, columns), offsets(Vector<Scalar>::Zero(rows)) {}

  /// The rows row(0), …, row(count − 1).
  template <class Row>
  PointSet<Scalar> points(Index count, const Row& row) const {
    std::vector<Index> chosen(static_cast<std::size_t>(count));
    Eigen::VectorXd log_noise(count);
    for (Index i = 0; i < count; ++i) {
      chosen[i] = row(i);
      log_noise[i] = -offsets[chosen[i]];
    }
    return copy_points<Scalar>(DataView(inputs).gather<Scalar>(chosen), log_noise, 1);
  }
};

/// How to train.
struct TrainingPlan {
  static constexpr Index kMostHeldOut = 8192;

  Index fold = 0;            ///< The part of each side whose loss says when to stop.
  double distinct_rows = 0;  ///< The independent rows of the smaller side.
  std::uint64_t seed = 0;
  ProgressCallback progress{};

  /// The independent rows that the held-out loss is a mean over.
  double judges() const { return std::min<double>(distinct_rows / kFolds, kMostHeldOut); }
};

/// The θ for which offset + ln φ best estimates the log-ratio of the two sides.
template <Real Scalar>
Minimum train_between(const AnyModel<Scalar>& model, const Eigen::VectorXd& start,
                      const ContrastSide<Scalar>& p, const ContrastSide<Scalar>& q,
                      const TrainingPlan& plan) {
  const auto held_out = [&](const ContrastSide<Scalar>& side) {
    const Fold fold(side.inputs.rows(), plan.fold);
    const Index count = std::min(fold.size, TrainingPlan::kMostHeldOut);
    PointSet<Scalar> set = side.points(count, [&](Index i) { return fold.first + i; });
    // Both sides weigh the same, as they do in a batch.
    set.weights.assign(set.blocks(), Column<Scalar>::Constant(1 / static_cast<Scalar>(count)));
    set.weights.back().tail(set.blocks() * kBlockRows - count).setZero();
    set.total_weight = 1;
    return shared(std::move(set));
  };
  const auto batch = [&](const ContrastSide<Scalar>& side, Random& random) {
    const Fold fold(side.inputs.rows(), plan.fold);
    return shared(
        side.points(kBlockRows, [&](Index) { return fold.other(random.below(fold.others)); }));
  };
  const NextBatch<Scalar> next = [&](std::uint64_t seed) {
    Random random(seed);
    return Batch<Scalar>{batch(p, random), batch(q, random)};
  };
  const AdamOptions options{
      .max_iterations = static_cast<int>(std::clamp(plan.distinct_rows / 2, 3000.0, 10'000.0)),
      .learning_rate = 0.01,
      .tolerance = 0.25 / plan.judges(),
      .check_interval = static_cast<int>(std::clamp(plan.distinct_rows / 50, 15.0, 150.0)),
      .progress = plan.progress};
  Eigen::VectorXd x =
      Eigen::VectorXd::Zero(start.size() + 1);  // a network has a bias in place of c
  x.head(start.size()) = start;
  Minimum found = descend_in_batches<Scalar>({model, logistic<Scalar>, {held_out(p), held_out(q)}},
                                             next, TrainingBasis(x), false, options, plan.seed);
  found.x.conservativeResize(start.size());
  return found;
}

}  // namespace unnorm::detail
