// Adam (Kingma and Ba, 2015). At intervals the held-out loss is taken at the mean of the latest
// iterates. When it stops falling, or is not finite, the search goes back to the best point and
// lowers the learning rate.
#pragma once

#include <cmath>

#include "unnorm/core/checks.hpp"
#include "unnorm/optimize/adam.hpp"

namespace unnorm {
namespace detail {

/// Adam's running means of the gradient and of its square.
class Adam {
 public:
  explicit Adam(Index size)
      : mean_(Eigen::ArrayXd::Zero(size)), square_(Eigen::ArrayXd::Zero(size)) {}

  UNNORM_LAZY void step(Eigen::VectorXd& x, const Eigen::VectorXd& gradient, double rate,
                        double decay = 0) {
    constexpr double kFirst = 0.9;    // β₁ of the paper
    constexpr double kSecond = 0.99;  // β₂, with a memory of about one interval between checks
    constexpr double kFloor = 1e-8;   // below it a gradient is rounding error
    ++steps_;
    const double root = std::sqrt(1 - std::pow(kSecond, steps_));
    const double length = rate * root / (1 - std::pow(kFirst, steps_));
    // In strips that stay in cache, so that the three updates read memory once.
    constexpr Index kStrip = 128;
    for (Index first = 0; first < x.size(); first += kStrip) {
      const Index size = std::min(kStrip, x.size() - first);
      const auto slope = gradient.array().segment(first, size);
      auto mean = mean_.segment(first, size);
      auto square = square_.segment(first, size);
      auto own = x.array().segment(first, size);
      mean = kFirst * mean + (1 - kFirst) * slope;
      square = kSecond * square + (1 - kSecond) * slope.square();
      own = (1 - rate * decay) * own - length * mean / (square.sqrt() + kFloor * root);
    }
  }

 private:
  Eigen::ArrayXd mean_;
  Eigen::ArrayXd square_;
  int steps_ = 0;
};

/// One run of `minimize_in_batches`.
class AdamRun {
 public:
  AdamRun(const HeldOutLoss& held_out, const Eigen::VectorXd& start, const AdamOptions& options)
      : held_out_(held_out),
        options_(options),
        kept_{start},
        x_(start),
        adam_(start.size()),
        rate_(options.learning_rate) {
    lowest_ = last_gain_ = kept_.summary.initial_loss = kept_.summary.loss = held_out(start);
    if (!is_finite(lowest_)) {
      Check("minimize_in_batches")
          .fail(Cause::no_start, "the held-out loss is ", lowest_,
                " at the start; begin where it is finite");
    }
  }

  UNNORM_LAZY Minimum run(const BatchObjective& objective) {
    Summary& summary = kept_.summary;
    while (!exhausted_ && summary.iterations < options_.max_iterations && !summary.converged()) {
      const double loss = assess(averaged(advance(objective)));
      if (options_.progress && !options_.progress({options_.stage, summary.iterations, loss})) {
        summary.status = Status::cancelled;
      }
      if (summary.status != Status::iteration_limit) break;
    }
    if (exhausted_ && summary.status == Status::iteration_limit)
      summary.status = Status::data_ended;
    return kept_;
  }

 private:
  /// Takes the steps up to the next check, and returns their mean: it holds far less of the
  /// batches' noise than any one of them. After a step that is not finite, the mean is NaN.
  UNNORM_LAZY Eigen::VectorXd advance(const BatchObjective& objective) {
    constexpr double kWarmUpSteps = 30;  // until the running means have settled
    Summary& summary = kept_.summary;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(x_.size());
    Eigen::VectorXd mean = x_;
    for (int k = 1; k <= options_.check_interval; ++k) {
      if (summary.iterations == options_.max_iterations) break;
      const std::optional<double> loss = objective(x_, gradient);
      exhausted_ = !loss;
      if (!loss) break;
      const double left = 1 - static_cast<double>(summary.iterations) / options_.max_iterations;
      summary.evaluations = ++summary.iterations;
      if (!is_finite(*loss) || !all_finite(gradient)) {
        return mean.setConstant(std::numeric_limits<double>::quiet_NaN());
      }
      const double share = std::min({1.0, summary.iterations / kWarmUpSteps, 3 * left});
      adam_.step(x_, gradient, share * rate_, options_.weight_decay);
      mean += (x_ - mean) * (1.0 / k);
    }
    summary.gradient_norm = gradient.norm();
    return mean;
  }

  Eigen::VectorXd averaged(Eigen::VectorXd latest) {
    if (options_.average && runs_ > 0) latest = average_ + (latest - average_) / (runs_ + 1);
    ++runs_;
    return average_ = std::move(latest);
  }

  /// Keeps the point unless its loss has risen, adjusts the rate, and returns the held-out loss.
  double assess(const Eigen::VectorXd& x) {
    constexpr int kMostCuts = 2;       // as AdamOptions::patience says
    constexpr int kMostFailures = 12;  // the rate has then fallen by a factor of 500,000
    const double loss = all_finite(x) ? held_out_(x) : kInfinity<>;
    if (!is_finite(loss)) {
      runs_ = 0;
      restart_from_best();
      if (++failures_ == kMostFailures) kept_.summary.status = Status::stalled;
      return kept_.summary.loss;
    }
    // Among points that the held-out rows cannot tell apart, the latest has learnt the most.
    if (loss <= lowest_ + options_.tolerance + options_.setback) {
      kept_.x = x;
      kept_.summary.loss = loss;
      lowest_ = std::min(lowest_, loss);
    } else {
      runs_ = 0;
    }
    if (loss < last_gain_ - options_.tolerance) {
      last_gain_ = loss;
      idle_checks_ = runs_ = 0;
    } else if (++idle_checks_ == options_.patience) {
      if (cuts_++ == kMostCuts) kept_.summary.status = Status::converged;
      restart_from_best();
    }
    return loss;
  }

  /// Goes on from the kept point, at a third of the rate.
  void restart_from_best() {
    x_ = kept_.x;
    adam_ = Adam(x_.size());
    rate_ /= 3;
    idle_checks_ = 0;
  }

  const HeldOutLoss& held_out_;
  const AdamOptions& options_;
  Minimum kept_;
  Eigen::VectorXd x_;
  Eigen::VectorXd average_;
  Adam adam_;
  double rate_;
  double lowest_ = 0;
  double last_gain_ = 0;
  int idle_checks_ = 0;
  int runs_ = 0;  // in the average
  int cuts_ = 0;
  int failures_ = 0;
  bool exhausted_ = false;
};

}  // namespace detail

template <class>
Minimum minimize_in_batches(const BatchObjective& objective, const HeldOutLoss& held_out,
                            const Eigen::VectorXd& start, const AdamOptions& options) {
  const detail::Check check("minimize_in_batches");
  check.data("start", start);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.positive("options.learning_rate", options.learning_rate);
  check.non_negative("options.weight_decay", options.weight_decay);
  check.non_negative("options.tolerance", options.tolerance);
  check.non_negative("options.setback", options.setback);
  check.positive("options.check_interval", options.check_interval);
  check.positive("options.patience", options.patience);
  const detail::SerialEigen serial;
  return detail::AdamRun(held_out, start, options).run(objective);
}

}  // namespace unnorm
