// Refuses an optimum of conditional or ranking NCE whose numbers would mean nothing.
#pragma once

#include <vector>

#include "unnorm/contrast/paired_objective.hpp"
#include "unnorm/nce/verdict.hpp"

namespace unnorm::detail {

/// Throws FitError if a column is so far from 0, beside its spread, that rounding hides the
/// difference between its term in a linear model and another one, such as an intercept.
template <Real Scalar>
void check_resolved(const Check& check, const PairedObjective<Scalar>& objective,
                    const Eigen::MatrixXd& rows, const Eigen::VectorXd& parameters) {
  if (!objective.model().is_linear()) return;
  const Moments found = moments(rows, 1);
  const Eigen::VectorXd deviations = found.standard_deviations();
  for (Index j = 0; j < rows.cols(); ++j) {
    const double share = deviations[j] / std::abs(rows(0, j));
    if (!(share > 0 && share < 8 * kPairedResolution<Scalar>)) continue;
    if (!has_parallel_columns<Scalar>(objective.sketch(parameters, 0))) return;
    check.fail("column ", j, " varies by only ", share,
               " of its size, so its effect has no digits ", "left; centre the data",
               std::same_as<Scalar, float> ? ", or use a model in double" : "");
  }
}

/// `runaway_parameters` for any number of them: those whose points have all but ceased to count
/// since the start, if going on costs nothing and going back does. Their way is either the one
/// that they came by, or the one that their gradient still points along.
template <Real Scalar>
std::vector<Index> faded_parameters(const PairedObjective<Scalar>& objective, const Limits& limits,
                                    const Eigen::VectorXd& start, const Eigen::VectorXd& end) {
  const Eigen::VectorXd before = objective.sketch(start, 0).colwise().norm();
  const Eigen::VectorXd after = objective.sketch(end, 0).colwise().norm();
  Mask is_faded = Mask::Constant(end.size(), false);
  std::vector<Index> faded;
  for (Index i = 0; i + 1 < end.size(); ++i) {
    const double ahead = end[i] > start[i] ? limits.upper[i] : limits.lower[i];
    const bool free = !is_finite(ahead) && limits.l1[i] == 0 && limits.l2[i] == 0;
    is_faded[i] = free && after[i] < 3e-3 * before[i];
    if (is_faded[i]) faded.push_back(i);
  }
  if (faded.empty()) return {};
  const auto at_end = objective.evaluate(end);
  const double slack = 1e-3 / objective.batch().data.total_weight + 10 * kLossResolution<Scalar>;
  const auto runs_along = [&](const Eigen::VectorXd& direction) {
    const Eigen::VectorXd way = is_faded.select(direction, 0);
    return objective.loss(end + way) <= at_end.loss + slack &&
           !(objective.loss(end - 4 * way) <= at_end.loss + 100 * slack);
  };
  const Preconditioner newton = sketch_curvature(objective, end, 0, limits.l2);
  const bool runs = runs_along(end - start) ||
                    runs_along(-30 * newton(is_faded.select(at_end.gradient, 0), is_faded));
  return runs ? faded : std::vector<Index>{};
}

/// Throws FitError unless `end`, which a search reached from `start`, is a finite optimum.
template <Real Scalar>
void check_finite_optimum(const Check& check, const PairedObjective<Scalar>& objective,
                          const Limits& limits, const Eigen::VectorXd& start,
                          const Eigen::VectorXd& end) {
  std::vector<Index> running = faded_parameters(objective, limits, start, end);
  if (running.empty()) running = runaway_parameters(objective, limits, start, end);
  if (running.empty()) return;
  check.fail("no finite optimum: the loss keeps falling as ",
             parameter_names(running, end.size() - 1), running.size() == 1 ? " runs" : " run",
             " off to infinity, as when some value never ",
             "occurs, or the model tells its data from its noise without error; set options.l2 or ",
             "bounds, or give more rows");
}

}  // namespace unnorm::detail
