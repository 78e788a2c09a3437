// Logistic regression between two samples in mini-batches, for models that could overfit them.
#pragma once

#include <algorithm>
#include <utility>

#include "unnorm/engine/mini_batches.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// ln φ(x; θ) + c of a fitted model.
template <Real Scalar>
struct ModelTerm {
  AnyModel<Scalar> model;
  Eigen::VectorXd parameters;  ///< θ followed by c.

  Column<double> operator()(const Block<double>& x) const {
    const Index count = model.parameter_count();
    typename AnyModel<Scalar>::Workspace workspace;
    Column<Scalar> values;
    model.log_density(parameters.head(count).cast<Scalar>(), x.cast<Scalar>(), values, workspace);
    return values.template cast<double>() + parameters[count];
  }
};

/// One side of a contrast, with its rows in random order.
template <Real Scalar>
struct ContrastSide {
  RowMajorMatrix<Scalar> inputs;
  Eigen::VectorXd offsets = Eigen::VectorXd::Zero(inputs.rows());  ///< A first log-ratio.

  /// The listed rows.
  PointSet<Scalar> points(const Indices& rows) const {
    return copy_points<Scalar>(DataView(inputs).gather<Scalar>(rows), -offsets(rows), 1);
  }
};

/// How to train.
struct TrainingPlan {
  static constexpr Index kMostHeldOut = 8192;  ///< These measure the loss to 0.01 nats.

  Index fold = 0;            ///< The part of each side whose loss says when to stop.
  double distinct_rows = 0;  ///< The independent rows of the smaller side.
  std::uint64_t seed = 0;
  ProgressCallback progress{};

  /// The independent rows that the held-out loss is a mean over.
  double held_out_rows() const { return std::min<double>(distinct_rows / kFolds, kMostHeldOut); }
};

/// The θ for which offset + ln φ best estimates the log-ratio of the two sides, followed by c = 0:
/// a network has a bias in its place.
template <Real Scalar>
Minimum train_between(const AnyModel<Scalar>& model, const ContrastSide<Scalar>& p,
                      const ContrastSide<Scalar>& q, const TrainingPlan& plan) {
  const auto held_out = [&](const ContrastSide<Scalar>& side) {
    const Fold fold(side.inputs.rows(), plan.fold);
    const Index count = std::min(fold.size, TrainingPlan::kMostHeldOut);
    PointSet<Scalar> set = side.points(index_range(fold.first, fold.first + count));
    set_weights(set, Eigen::VectorXd::Ones(count), 1);  // both sides weigh the same, as in a batch
    return shared(std::move(set));
  };
  const auto batch = [&](const ContrastSide<Scalar>& side, Random& random) {
    const Fold fold(side.inputs.rows(), plan.fold);
    Indices rows(kBlockRows);
    for (Index& row : rows) {
      row = random.below(side.inputs.rows() - fold.size);
      if (row >= fold.first) row += fold.size;
    }
    return shared(side.points(rows));
  };
  const NextBatch<Scalar> next = [&](std::uint64_t seed) {
    Random random(seed);
    return Batch<Scalar>{batch(p, random), batch(q, random)};
  };
  // Training stops when a few passes over the rows gain under a quarter of a nat on all held-out
  // ones.
  const AdamOptions options{
      .max_iterations = static_cast<int>(std::clamp(plan.distinct_rows / 2, 3000.0, 10'000.0)),
      .learning_rate = 0.01,
      .tolerance = 0.25 / plan.held_out_rows(),
      .check_interval = static_cast<int>(std::clamp(plan.distinct_rows / 50, 15.0, 150.0)),
      .progress = plan.progress};
  Eigen::VectorXd start = model.start(p.inputs);
  start.conservativeResizeLike(Eigen::VectorXd::Zero(model.parameter_count() + 1));
  start[model.parameter_count()] = 0;
  return descend_in_batches<Scalar>({model, logistic<Scalar>, {held_out(p), held_out(q)}}, next,
                                    TrainingBasis(start), false, options, plan.seed);
}

}  // namespace unnorm::detail
