// Adam (Kingma and Ba, 2015). At intervals the held-out loss is taken at the mean of the latest
// iterates. When it stops falling, or is not finite, the search goes back to the best point and
// lowers the learning rate.
#pragma once

#include <atomic>
#include <cmath>

#include "unnorm/core/checks.hpp"
#include "unnorm/optimize/adam.hpp"

namespace unnorm {
namespace detail {

/// Adam's running means of the gradient and of its square.
template <Real Scalar = double>
class Adam {
 public:
  explicit Adam(Index size, int threads = 1)
      : mean_(Vector<Scalar>::Zero(size)), square_(mean_), threads_(threads) {}

  /// Moves x, and then `average`, unless it is null, by this share of the way to x. Returns whether
  /// the gradient was finite.
  bool step(Vector<Scalar>& x, const Vector<Scalar>& gradient, double rate, double decay = 0,
            Vector<Scalar>* average = nullptr, double share = 0) {
    constexpr auto kFirst = Scalar(0.9);  // β₁ of the paper
    constexpr auto kSecond =
        Scalar(0.99);  // β₂, with a memory of about one interval between checks
    // Below the first of these a gradient is rounding error. The second keeps both means of a
    // gradient that stays 0 from becoming subnormal, and slow.
    constexpr double kFloor = 1e-8;
    constexpr auto kTiny = Scalar(1e-24);
    ++steps_;
    const double root = std::sqrt(1 - std::pow(kSecond, steps_));
    const auto length = static_cast<Scalar>(rate * root / (1 - std::pow(kFirst, steps_)));
    const auto floor = static_cast<Scalar>(kFloor * root);
    const auto shrink = static_cast<Scalar>(1 - rate * decay);
    // Updates `size` entries, which are few enough that all four passes read memory once.
    std::atomic<bool> finite = true;
    const auto update = [&](Index first, auto size) {
      using Run = Eigen::Array<Scalar, decltype(size)::value, 1>;
      if (!all_finite(&gradient[first], size)) finite = false;
      const Eigen::Map<const Run> slope(&gradient[first]);
      Eigen::Map<Run> mean(&mean_[first]), square(&square_[first]), own(&x[first]);
      mean = (kFirst * mean + (1 - kFirst) * slope + kTiny) - kTiny;
      square = kSecond * square + (1 - kSecond) * slope.square() + kTiny;
      own = shrink * own - length * mean / (square.sqrt() + floor);
      if (average == nullptr) return;
      Eigen::Map<Run> of_run(&(*average)[first]);
      of_run += (own - of_run) * static_cast<Scalar>(share);
    };
    constexpr int kRun = 128 / sizeof(Scalar);
    const Index runs = x.size() / kRun;
    // One long part for each thread keeps its means in that thread's cache from step to step.
    const Index parts = std::clamp<Index>(runs / 256, 1, thread_count(threads_));
    parallel_for(parts, threads_, [&](Index part, int) {
      for (Index run = runs * part / parts, last = runs * (part + 1) / parts; run < last; ++run) {
        // The other threads have read x, and must give it up.
        const Scalar* const ahead = &x[std::min(run + 32, last - 1) * kRun];
        simd::prefetch_to_write(ahead);
        simd::prefetch_to_write(ahead + kRun / 2);
        update(run * kRun, std::integral_constant<int, kRun>{});
      }
    });
    for (Index i = runs * kRun; i < x.size(); ++i) update(i, std::integral_constant<int, 1>{});
    return finite;
  }

 private:
  Vector<Scalar> mean_;
  Vector<Scalar> square_;
  int threads_;
  int steps_ = 0;
};

/// One run of `minimize_in_batches`.
template <Real Scalar>
class AdamRun {
 public:
  using Objective = std::function<std::optional<double>(const Vector<Scalar>&, Vector<Scalar>&)>;
  using HeldOut = std::function<double(const Vector<Scalar>&)>;

  /// It keeps the best point in `kept`, which is also the start.
  AdamRun(const HeldOut& held_out, Vector<Scalar>& kept, const AdamOptions& options)
      : held_out_(held_out),
        options_(options),
        kept_(kept),
        x_(kept),
        adam_(kept.size(), options.threads),
        rate_(options.learning_rate) {
    lowest_ = last_gain_ = summary_.initial_loss = summary_.loss = held_out(kept);
    if (!is_finite(lowest_)) {
      Check("minimize_in_batches")
          .fail(Cause::no_start, "the held-out loss is ", lowest_,
                " at the start; begin where it is finite");
    }
  }

  Summary run(const Objective& objective) {
    while (!exhausted_ && summary_.iterations < options_.max_iterations && !summary_.converged()) {
      const double loss = assess(averaged(advance(objective)));
      if (options_.progress && !options_.progress({options_.stage, summary_.iterations, loss})) {
        summary_.status = Status::cancelled;
      }
      if (summary_.status != Status::iteration_limit) break;
    }
    if (exhausted_ && summary_.status == Status::iteration_limit)
      summary_.status = Status::data_ended;
    return summary_;
  }

 private:
  /// Takes the steps up to the next check, and returns their mean: it holds far less of the
  /// batches' noise than any one of them. After a step that is not finite, the mean is NaN.
  Vector<Scalar> advance(const Objective& objective) {
    constexpr double kWarmUpSteps = 30;  // until the running means have settled
    Vector<Scalar> gradient = Vector<Scalar>::Zero(x_.size());
    Vector<Scalar> mean = x_;
    for (int k = 1; k <= options_.check_interval; ++k) {
      if (summary_.iterations == options_.max_iterations) break;
      const std::optional<double> loss = objective(x_, gradient);
      exhausted_ = !loss;
      if (!loss) break;
      const double left = 1 - static_cast<double>(summary_.iterations) / options_.max_iterations;
      summary_.evaluations = ++summary_.iterations;
      const double share = std::min({1.0, summary_.iterations / kWarmUpSteps, 3 * left});
      if (!is_finite(*loss) ||
          !adam_.step(x_, gradient, share * rate_, options_.weight_decay, &mean, 1.0 / k)) {
        return mean.setConstant(std::numeric_limits<Scalar>::quiet_NaN());
      }
    }
    summary_.gradient_norm = gradient.norm();
    return mean;
  }

  Vector<Scalar> averaged(Vector<Scalar> latest) {
    if (options_.average && runs_ > 0)
      latest = average_ + (latest - average_) / static_cast<Scalar>(runs_ + 1);
    ++runs_;
    return average_ = std::move(latest);
  }

  /// Keeps the point unless its loss has risen, adjusts the rate, and returns the held-out loss.
  double assess(const Vector<Scalar>& x) {
    constexpr int kMostCuts = 2;       // as AdamOptions::patience says
    constexpr int kMostFailures = 12;  // the rate has then fallen by a factor of 500,000
    const double loss = all_finite(x) ? held_out_(x) : kInfinity<>;
    if (!is_finite(loss)) {
      runs_ = 0;
      restart_from_best();
      if (++failures_ == kMostFailures) summary_.status = Status::stalled;
      return summary_.loss;
    }
    const double tolerance = options_.tolerance + options_.relative_tolerance * std::abs(loss);
    // Among points that the held-out rows cannot tell apart, the latest has learnt the most.
    if (loss <= lowest_ + tolerance + options_.setback) {
      kept_ = x;
      summary_.loss = loss;
      lowest_ = std::min(lowest_, loss);
    } else {
      runs_ = 0;
    }
    if (loss < last_gain_ - tolerance) {
      last_gain_ = loss;
      idle_checks_ = runs_ = 0;
    } else if (++idle_checks_ == options_.patience) {
      if (cuts_++ == kMostCuts) summary_.status = Status::converged;
      restart_from_best();
    }
    return loss;
  }

  /// Goes on from the kept point, at a third of the rate.
  void restart_from_best() {
    x_ = kept_;
    adam_ = Adam<Scalar>(x_.size(), options_.threads);
    rate_ /= 3;
    idle_checks_ = 0;
  }

  const HeldOut& held_out_;
  const AdamOptions& options_;
  Vector<Scalar>& kept_;
  Summary summary_;
  Vector<Scalar> x_;
  Vector<Scalar> average_;
  Adam<Scalar> adam_;
  double rate_;
  double lowest_ = 0;
  double last_gain_ = 0;
  int idle_checks_ = 0;
  int runs_ = 0;  // in the average
  int cuts_ = 0;
  int failures_ = 0;
  bool exhausted_ = false;
};

template <Real Scalar>
Summary run_adam(
    const std::function<std::optional<double>(const Vector<Scalar>&, Vector<Scalar>&)>& objective,
    const std::function<double(const Vector<Scalar>&)>& held_out, Vector<Scalar>& x,
    const AdamOptions& options) {
  const SerialEigen serial;
  return AdamRun<Scalar>(held_out, x, options).run(objective);
}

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
  check.non_negative("options.relative_tolerance", options.relative_tolerance);
  check.threads(options.threads);
  Minimum found{start};
  found.summary = detail::run_adam<double>(objective, held_out, found.x, options);
  return found;
}

}  // namespace unnorm
