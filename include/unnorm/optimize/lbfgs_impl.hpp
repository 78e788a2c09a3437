// L-BFGS. Each iteration fixes the coordinates that press against a bound, finds a quasi-Newton
// direction for the others from the preconditioner and the recent steps, and searches along it.
// When steps stop gaining, the history is cleared: if that gains nothing either, the search ends.
#pragma once

#include <bit>
#include <utility>

#include "unnorm/core/checks.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/optimize/line_search.hpp"
#include "unnorm/optimize/smooth_region.hpp"
#include "unnorm/optimize/step_history.hpp"

namespace unnorm {
namespace detail {

/// One run of `minimize`.
class Lbfgs {
 public:
  UNNORM_LAZY Lbfgs(const Objective& objective, const Eigen::VectorXd& start,
                    const MinimizeOptions& options)
      : objective_(objective),
        options_(options),
        limits_(completed(options.constraints, start.size())) {
    current_ = evaluate(start.cwiseMax(limits_.lower).cwiseMin(limits_.upper));
    summary_.initial_loss = loss_at_restart_ = current_.loss;
    if (!is_finite(current_.loss) || !all_finite(current_.gradient)) {
      Check("minimize")
          .fail(Cause::no_start, "the loss (", current_.loss,
                ") or its gradient is not finite at the ",
                "start; begin at a point where both are");
    }
  }

  UNNORM_LAZY Minimum run() {
    summary_.status = iterate();
    summary_.loss = current_.loss;
    const Eigen::VectorXd gradient = SmoothRegion(limits_, current_.x, current_.gradient).gradient;
    const double largest = gradient.lpNorm<Eigen::Infinity>();
    summary_.gradient_norm = largest > 0 ? largest * (gradient / largest).norm() : 0;
    return {current_.x, summary_};
  }

 private:
  struct Point {
    Eigen::VectorXd x;
    Eigen::VectorXd gradient;  // without the L1 penalty
    double loss = 0;           // with it
  };

  UNNORM_LAZY Status iterate() {
    constexpr int kPatience = 3;  // steps in a row that gain nothing, before a fresh start
    int idle_steps = 0;
    refresh_preconditioner();
    while (true) {
      const SmoothRegion region(limits_, current_.x, current_.gradient);
      const Eigen::VectorXd direction = -history_.solve(region.gradient, region.free, curvature_);
      if (predicted_gain(region, direction) <= negligible()) return Status::converged;
      if (summary_.iterations >= options_.max_iterations) return Status::iteration_limit;

      const double before = current_.loss;
      const double unexplained_gain = step(region, direction);
      const bool moved = current_.loss < before;
      if (moved && !report()) return Status::cancelled;
      idle_steps = before - current_.loss > negligible() ? 0 : idle_steps + 1;
      if (moved && idle_steps < kPatience) {
        const auto iterations = static_cast<unsigned>(summary_.iterations);
        if (iterations > 1 && std::has_single_bit(iterations)) refresh_preconditioner();
        continue;
      }
      // A kink, rounding, or a misleading history: only a fresh start tells which.
      if (loss_at_restart_ - current_.loss <= kPatience * negligible()) {
        return unexplained_gain <= 100 * negligible() ? Status::converged : Status::stalled;
      }
      loss_at_restart_ = current_.loss;
      idle_steps = 0;
      history_.clear();
      refresh_preconditioner();
    }
  }

  /// The larger of the gains that the history and the preconditioner each expect.
  UNNORM_LAZY double predicted_gain(const SmoothRegion& region,
                                    const Eigen::VectorXd& direction) const {
    if (region.gradient.isZero(0)) return 0;
    if (!curvature_ && history_.empty()) return kInfinity<>;
    const double gain = -0.5 * region.gradient.dot(direction);
    if (!(gain > 0)) return kInfinity<>;
    if (!curvature_ || gain > negligible()) return gain;
    return std::max(gain, 0.5 * region.gradient.dot(curvature_(region.gradient, region.free)));
  }

  /// Moves along the direction if that helps, and returns 0. Otherwise returns the gain that the
  /// slopes predicted and the losses did not show.
  UNNORM_LAZY double step(const SmoothRegion& region, const Eigen::VectorXd& direction) {
    const LinePoint origin{0, current_.loss,
                           region.slope(current_.x, current_.gradient, direction)};
    if (!(origin.slope < 0)) return kInfinity<>;
    const bool has_units = curvature_ || !history_.empty();
    Point trial;
    Point best;
    const LineSearchResult found = line_search(
        origin, has_units ? 1 : 1 / direction.lpNorm<Eigen::Infinity>(), negligible(),
        [&](double length) {
          trial = evaluate(region.advance(current_.x, direction, length));
          const double loss = all_finite(trial.gradient) ? trial.loss : kInfinity<>;
          return LinePoint{length, loss, region.slope(trial.x, trial.gradient, direction)};
        },
        [&] { std::swap(best, trial); });
    if (found.best.step == 0) return -origin.slope * std::min(found.flattened_at, 1.0);
    history_.add(best.x - current_.x, best.gradient - current_.gradient);
    current_ = std::move(best);
    ++summary_.iterations;
    return 0;
  }

  UNNORM_LAZY Point evaluate(Eigen::VectorXd x) {
    Point point{std::move(x), Eigen::VectorXd::Zero(limits_.l1.size())};
    ++summary_.evaluations;
    point.loss = objective_(point.x, point.gradient) + limits_.l1.dot(point.x.cwiseAbs());
    return point;
  }

  double negligible() const {
    return std::max(options_.tolerance, options_.resolution * std::abs(current_.loss));
  }

  void refresh_preconditioner() {
    if (options_.precondition) curvature_ = options_.precondition(current_.x);
  }

  bool report() const {
    return !options_.progress ||
           options_.progress({options_.stage, summary_.iterations, current_.loss});
  }

  const Objective& objective_;
  const MinimizeOptions& options_;
  Constraints limits_;
  Point current_;
  StepHistory history_;
  Preconditioner curvature_;
  Summary summary_;
  double loss_at_restart_ = 0;
};

}  // namespace detail

template <class>
Minimum minimize(const Objective& objective, const Eigen::VectorXd& start,
                 const MinimizeOptions& options) {
  const detail::Check check("minimize");
  check.data("start", start);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  const Constraints limits = detail::completed(options.constraints, start.size());
  check.size("options.constraints.lower", limits.lower.size(), start.size());
  check.size("options.constraints.upper", limits.upper.size(), start.size());
  check.size("options.constraints.l1", limits.l1.size(), start.size());
  for (Index i = 0; i < start.size(); ++i) {
    if (limits.lower[i] <= limits.upper[i] && limits.l1[i] >= 0) continue;
    check.refuse("coordinate ", i, " has bounds [", limits.lower[i], ", ", limits.upper[i],
                 "] and L1 penalty ", limits.l1[i], ", but needs lower ≤ upper and a penalty ≥ 0");
  }
  const detail::SerialEigen serial;
  return detail::Lbfgs(objective, start, options).run();
}

}  // namespace unnorm
