// A network that learns what a first estimate of a log-ratio has missed.
#pragma once

#include <atomic>
#include <utility>

#include "unnorm/model/perceptron.hpp"
#include "unnorm/ratio/side_training.hpp"

namespace unnorm::detail {

/// Lets trainings on several threads share a callback, which only the caller's thread may call.
class SharedProgress {
 public:
  explicit SharedProgress(ProgressCallback callback) : callback_(std::move(callback)) {}

  /// The callback for this thread of a parallel loop.
  ProgressCallback on(int thread) {
    return [this, thread](const Progress& progress) {
      if (thread == 0 && callback_ && !cancelled_ && !callback_(progress)) cancelled_ = true;
      return !cancelled_;
    };
  }

  bool cancelled() const { return cancelled_; }

 private:
  ProgressCallback callback_;
  std::atomic<bool> cancelled_ = false;
};

/// A trained perceptron f, such that offset + f estimates the log-ratio of two sides.
class Network {
 public:
  using Side = ContrastSide<float>;

  /// The inputs for points of scale 1: each coordinate, and its size. From the coordinates alone a
  /// network is slow to find even effects, such as two modes or a changed spread.
  UNNORM_LAZY static Block<float> inputs(const Block<double>& z) {
    constexpr float kMeanSize = 0.8F;  // of a standard normal number, whose size varies by 2/3
    Block<float> both(kBlockRows, 2 * z.cols());
    for (Index j = 0; j < z.cols(); ++j) {
      both.col(j) = z.col(j).cast<float>();
      both.col(z.cols() + j) = 1.5F * (both.col(j).array().abs() - kMeanSize);
    }
    return both;
  }

  /// The rows of both sides come from `inputs`.
  UNNORM_LAZY Network(const Side& p, const Side& q, const TrainingPlan& plan)
      : model_(p.inputs.cols(), {.hidden = {64, 32}, .seed = plan.seed}) {
    const Minimum best = train_between<float>(model_, model_.start(p.inputs), p, q, plan);
    theta_ = best.x.cast<float>();
    evidence_ = (best.summary.initial_loss - best.summary.loss) * plan.judges();
    status_ = best.summary.status;
  }

  /// By how many nats f raised the log-likelihood of the held-out rows' classes.
  double evidence() const { return evidence_; }

  /// Why the training stopped.
  Status status() const { return status_; }

  /// f of each sample.
  UNNORM_LAZY Column<double> operator()(const Block<float>& shown) const {
    Perceptron<float>::Workspace workspace;
    Column<float> values;
    model_.log_density(theta_, shown, values, workspace);
    return values.cast<double>();
  }

 private:
  Perceptron<float> model_;
  Eigen::VectorXf theta_;
  double evidence_ = 0;
  Status status_ = Status::converged;
};

}  // namespace unnorm::detail
