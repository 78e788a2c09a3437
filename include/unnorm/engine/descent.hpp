// Minimises a contrast with its penalties and bounds by L-BFGS, from one start or several.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "unnorm/engine/curvature.hpp"
#include "unnorm/engine/limits.hpp"
#include "unnorm/optimize/lbfgs.hpp"

namespace unnorm::detail {

/// As in NceOptions, and the name of the stage for `progress`.
struct DescentOptions {
  int max_iterations = 1000;
  double tolerance = 1e-7;
  std::uint64_t seed = 0;
  ProgressCallback progress{};
  std::string_view stage{};
};

/// One stage of a fit. The limits must outlive it.
template <Real Scalar>
class Descent {
 public:
  Descent(Contrast<Scalar> contrast, const Limits& limits, DescentOptions options)
      : contrast_(std::move(contrast)),
        limits_(limits),
        options_(std::move(options)),
        rows_(contrast_.rows()) {}

  /// The best optimum from these starts, of which there is at least one. A later start has to gain
  /// something to win, or if they are mere guesses, to do as well with fewer negative parameters.
  Minimum best_of(const std::vector<Eigen::VectorXd>& starts, bool guessed = false) const {
    Minimum best;
    for (const Eigen::VectorXd& start : starts) {
      Minimum found = from(start);
      if (found.summary.status == Status::cancelled) return found;
      if (best.x.size() == 0 || is_better(found, best) ||
          (guessed && !is_better(best, found) && negatives(found) < negatives(best))) {
        best = std::move(found);
      }
    }
    return best;
  }

  /// The nearest optimum. Curvature from far away can hide what is left to gain, so a search that
  /// came a long way is repeated from its end. So is one that only seems to be held by a bound.
  Minimum from(const Eigen::VectorXd& start) const {
    constexpr int kMaxRepeats = 8;
    Minimum total = run(start, 0);
    double gain = total.summary.initial_loss - total.summary.loss;
    for (int repeat = 0; repeat < kMaxRepeats && total.summary.finished(); ++repeat) {
      const Eigen::VectorXd inside = released(total.x);
      if (inside == total.x && !(gain * rows_ > 1)) break;
      Minimum next = run(inside, total.summary.iterations);
      if (next.summary.finished() && next.summary.loss > total.summary.loss) break;
      gain = total.summary.loss - next.summary.loss;
      total = joined(total.summary, std::move(next));
    }
    return total;
  }

  /// Whether the summed loss of a is lower than that of b by more than the margin and rounding.
  bool is_better(const Minimum& a, const Minimum& b, double margin = 0.01) const {
    const auto at_worst = [](const Minimum& found) {
      return found.summary.loss + rounding_allowance<Scalar>(found.x[found.x.size() - 1]);
    };
    return (at_worst(b) - at_worst(a)) * rows_ > margin + 10 * kLossResolution<Scalar> * rows_;
  }

 private:
  /// On a bound the gradient can be wrong, as that of exp(log θ) or √θ is at 0. Returns x with each
  /// parameter moved off its bound if the loss falls inwards at some distance, in any units.
  Eigen::VectorXd released(const Eigen::VectorXd& x) const {
    if (contrast_.model.is_linear()) return x;
    Eigen::VectorXd inwards(x.size());
    for (Index i = 0; i < x.size(); ++i) {
      const double room = std::min(limits_.upper[i] - limits_.lower[i], 1 + std::abs(x[i]));
      inwards[i] = x[i] == limits_.lower[i] ? room : x[i] == limits_.upper[i] ? -room : 0;
    }
    if (inwards.isZero(0)) return x;
    Eigen::VectorXd gradient;
    const double on_bound = penalised(x, gradient) + limits_.l1.dot(x.cwiseAbs());
    for (const double share : {1e-2, 1e-4, 1e-8, 1e-16, 1e-30}) {
      Eigen::VectorXd inside = x + share * inwards;
      if (!is_finite(penalised(inside, gradient)) || !all_finite(gradient)) continue;
      for (Index i = 0; i < x.size(); ++i) {
        const double slope = gradient[i] + std::copysign(limits_.l1[i], inside[i]);
        if (!(slope * inwards[i] < 0)) inside[i] = x[i];
      }
      if (inside == x) continue;
      const double loss = penalised(inside, gradient) + limits_.l1.dot(inside.cwiseAbs());
      if (loss <= on_bound * (1 + 10 * kLossResolution<Scalar>)&&all_finite(gradient))
        return inside;
    }
    return x;
  }

  double penalised(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    const Evaluation found = contrast_.evaluate(x);
    gradient = found.gradient + limits_.l2.cwiseProduct(x);
    return found.loss + 0.5 * limits_.l2.cwiseProduct(x).dot(x);
  }

  /// How many parameters are negative, and then how early the first of them comes.
  static std::pair<Index, Index> negatives(const Minimum& found) {
    std::pair<Index, Index> result{0, 0};
    for (Index i = found.x.size() - 2; i >= 0; --i) {
      if (found.x[i] < 0) result = {result.first + 1, -i};
    }
    return result;
  }

  static Minimum joined(const Summary& before, Minimum after) {
    after.summary.iterations += before.iterations;
    after.summary.evaluations += before.evaluations;
    after.summary.initial_loss = before.initial_loss;
    return after;
  }

  /// One window for many parameters is costly, and several small ones often do as well. So beyond
  /// what is always affordable, it is formed only when the evaluations since it last was have cost
  /// as much, which at worst doubles the time. Bounds and an L1 penalty would have it factored anew
  /// at almost every step.
  Preconditioner curvature(const Eigen::VectorXd& x) const {
    const Index size = x.size();
    if (contrast_.batch.local()) {
      // Here even a small window costs many evaluations. The terms of a finite set are bounded and
      // of one size, so the diagonal usually does for them.
      const bool paid =
          evaluations_ * contrast_.batch.total_blocks() >= sums_for(std::min(size, kWindowSize));
      // A prior gives all parameters one unit. Steps in it never leave the directions that the data
      // determines, as steps in any other would.
      if (!paid && is_finite(contrast_.model.prior_scale())) return {};
      if (!paid && !kept_ && is_finite_set(contrast_.model.support())) {
        kept_ = Curvature(contrast_, x, Detail::diagonal, options_.seed).inverse(limits_.l2);
      }
      if (!paid && kept_ && contrast_.model.is_linear()) return kept_;
    }
    const Index budget = dense_cost(kAlwaysDense) + evaluations_ * contrast_.batch.total_blocks();
    const bool is_smooth =
        limits_.l1.isZero(0) && limits_.free_at(x).count() + limits_.frozen_count() == size;
    const bool dense =
        size <= kAlwaysDense || (size <= kMostDense && is_smooth && dense_cost(size) <= budget);
    if (!dense && is_dense_) return kept_;
    const Detail detail = dense ? Detail::dense : Detail::windows;
    kept_ = Curvature(contrast_, x, detail, options_.seed).inverse(limits_.l2);
    is_dense_ = dense;
    if (dense) evaluations_ = 0;
    return kept_;
  }

  Minimum run(const Eigen::VectorXd& start, int iterations_so_far) const {
    const auto loss = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      ++evaluations_;
      return penalised(x, gradient);
    };
    const auto precondition = [&](const Eigen::VectorXd& x) { return curvature(x); };
    Monitor monitor(options_.progress);
    // ln φ is as large as c, and each logit is left with its rounding error.
    const double cancellation =
        std::numeric_limits<Scalar>::epsilon() * std::abs(start[start.size() - 1]);
    return minimize(
        loss, start,
        {.max_iterations = options_.max_iterations - iterations_so_far,
         .tolerance =
             (options_.tolerance + std::min(0.01, cancellation * std::sqrt(rows_))) / rows_,
         .resolution = kLossResolution<Scalar>,
         .constraints = limits_,
         .precondition = precondition,
         .progress = monitor.after(iterations_so_far),
         .stage = options_.stage});
  }

  Contrast<Scalar> contrast_;
  const Limits& limits_;
  DescentOptions options_;
  double rows_;
  mutable Index evaluations_ = 0;
  mutable Preconditioner kept_;
  mutable bool is_dense_ = false;
};

}  // namespace unnorm::detail
