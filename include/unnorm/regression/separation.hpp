// Whether the likelihood has a maximum. It has none if a hyperplane separates the classes, even
// with rows of both on the hyperplane itself (Albert and Anderson, 1984).
#pragma once

#include "unnorm/core/checks.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/regression/logistic_objective.hpp"

namespace unnorm::detail {

template <class... Parts>
[[noreturn]] void fail_for_separation(const Check& check, const Parts&... cause) {
  check.fail(Cause::no_finite_optimum, "there is no finite optimum: ", cause...,
             ", so the weights would grow without bound; set options.l2_penalty");
}

/// Fails if one column separates the classes by itself, as a category with a single outcome does.
UNNORM_LAZY void check_single_columns(const Check& check, const Design& design,
                                      const Eigen::VectorXd& labels) {
  const DataView& x = design.data();
  // For each column, the lowest value of each class, and minus the highest.
  Eigen::Matrix4Xd ends = Eigen::Matrix4Xd::Constant(4, x.cols(), kInfinity<>);
  const auto is_below = [&](Index j, int label) {
    return -ends(2 + label, j) <= ends(1 - label, j);
  };
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; design.scale()[j] != 0 && i < x.rows() && (is_below(j, 0) || is_below(j, 1));
         ++i) {
      const int label = labels[i] > 0 ? 1 : 0;
      ends(label, j) = std::min(ends(label, j), x(i, j));
      ends(2 + label, j) = std::min(ends(2 + label, j), -x(i, j));
    }
  }
  x.ranks().reduce(ends, Reduction::min);
  for (Index j = 0; j < x.cols(); ++j) {
    if (design.scale()[j] == 0 || !(is_below(j, 0) || is_below(j, 1))) continue;
    const int low = is_below(j, 0) ? 0 : 1;
    fail_for_separation(check, "column ", j, " separates the classes (it is at most ",
                        -ends(2 + low, j), " where y is ", low, ", and at least ", ends(1 - low, j),
                        " where y is ", 1 - low, ")");
  }
}

/// Takes Newton steps from near a minimum until one moves no log-odds by more than 10⁻³, and
/// returns whether that happened. Such a step δ proves that the likelihood has a maximum. Let
/// sᵢ = ±1 be the label, pᵢ its probability, and aᵢ = wᵢ (1 − pᵢ)(1 − pᵢ sᵢ uᵢ · δ) > 0. Then
/// Hδ = −g says that Σ aᵢ sᵢ uᵢ = 0, so no direction v has all sᵢ uᵢ · v ≥ 0 unless all are 0.
UNNORM_LAZY bool finish_by_newton(LogisticObjective& objective, Index rank, Minimum& minimum) {
  constexpr int kMaxSteps = 100;    // each moves an outlier by about 1
  constexpr int kMaxHalvings = 60;  // by then the step is below rounding
  Summary& summary = minimum.summary;
  Eigen::VectorXd gradient;
  const auto evaluate = [&](const Eigen::VectorXd& theta) {
    ++summary.evaluations;
    return objective(theta, gradient);
  };
  evaluate(minimum.x);
  for (int taken = 0; taken < kMaxSteps; ++taken) {
    const SemidefiniteSolver hessian = objective.hessian(minimum.x);
    if (std::ssize(hessian.independent()) < rank) return false;
    Eigen::VectorXd step = -hessian.solve(gradient);
    const bool done = objective.moves_less_than(minimum.x, step, 1e-3);
    double loss = evaluate(minimum.x + step);
    for (int halvings = 0; !done && !(loss <= summary.loss * (1 + 1e-12)); ++halvings) {
      if (halvings == kMaxHalvings) return false;
      step /= 2;
      loss = evaluate(minimum.x + step);
    }
    minimum.x += step;
    summary.loss = loss;
    summary.gradient_norm = gradient.norm();
    if (done) return true;
  }
  return false;
}

}  // namespace unnorm::detail
