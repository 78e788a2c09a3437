// Refuses an optimum whose numbers would mean nothing. The same checks serve every loss. Separation
// and parameters that run off show at any point of a search, and the others only at its end.
#pragma once

#include <string>
#include <vector>

#include "unnorm/engine/integrability.hpp"
#include "unnorm/engine/problem.hpp"
#include "unnorm/engine/runaway.hpp"

namespace unnorm::detail {

/// Positions among θ followed by c, in words, such as "θ[0], θ[3] and c".
inline std::string parameter_names(const std::vector<Index>& positions, Index count) {
  constexpr Index kMostNamed = 12;
  const Index size = std::ssize(positions);
  std::string names;
  for (Index k = 0; k < std::min(size, kMostNamed); ++k) {
    names += k == 0 ? "" : k + 1 < size ? ", " : " and ";
    names += positions[k] == count ? "c" : text("θ[", positions[k], "]");
  }
  return size > kMostNamed ? text(names, " and ", size - kMostNamed, " more") : names;
}

/// Throws FitError unless some point is still in doubt.
inline void check_overlap(const Check& check, bool in_doubt) {
  if (in_doubt) return;
  check.fail(Cause::no_overlap,
             "no overlap of data and noise: the model tells them apart without error, so the loss "
             "has no finite optimum; give more rows, fewer parameters or a penalty, or use noise "
             "that resembles the data");
}

/// Throws FitError if a parameter changes the loss in jumps, of which the gradient knows nothing:
/// because it moves an edge of the support, or only ever enters a comparison.
template <Real Scalar>
void check_differentiable(const Check& check, const Contrast<Scalar>& contrast,
                          const Limits& limits, const Eigen::VectorXd& end, Index first) {
  if (contrast.model.is_linear() || contrast.model.is_network()) return;
  std::vector<Index> estimated;
  const Mask free = limits.free_at(end);
  for (Index i = 0; i + 1 < end.size(); ++i) {
    if (free[i]) estimated.push_back(i);
  }
  const PointSet<Scalar>& data = contrast.data();
  std::vector<Index> jumping =
      EdgeExplorer<Scalar>(contrast.model, end, typical_points(data), first)
          .moving_parameters(estimated);
  const auto at_end = contrast.evaluate(end);
  for (const Index i : estimated) {
    if (!jumping.empty() || at_end.gradient[i] != 0) continue;
    for (const double sign : {1, -1}) {
      Eigen::VectorXd moved = end;
      moved[i] += sign * 0.05 * (end[i] != 0 ? end[i] : 1);
      if (!limits.free_at(moved)[i]) continue;
      const auto there = contrast.evaluate(moved);
      const double change = std::abs(there.loss - at_end.loss) * data.total_weight;
      if (is_finite(change) && change > 0.01 && there.gradient[i] == 0) jumping = {i};
    }
  }
  if (jumping.empty()) return;
  check.fail(Cause::not_differentiable, "ln φ jumps as ", parameter_names(jumping, end.size() - 1),
             " moves an edge of the ",
             "support or a threshold, which no gradient can follow; put an edge at the outermost ",
             "row with options.start and options.frozen, and smooth a threshold with a sigmoid");
}

/// Throws FitError if a column is so far from 0, beside its spread, that rounding hides the
/// difference between its term in a linear model and another one, such as an intercept.
template <Real Scalar>
void check_resolved(const Check& check, const Contrast<Scalar>& contrast,
                    const Eigen::VectorXd& x) {
  if (!contrast.model.is_linear()) return;
  const auto some = thinned(contrast.data(), kBlockRows);
  for (Index j = 0; j < contrast.model.dimension(); ++j) {
    const ColumnProfile column = column_profile(*some, j);
    const double share = column.scale() / std::abs(column.median());
    if (!(share > 0 && share < 8 * sketch_resolution(contrast))) continue;
    if (!has_parallel_columns<Scalar>(sketch(contrast, x, sums_for_diagonal(x.size())))) return;
    check.fail(Cause::precision_lost, "column ", j, " varies by only ", share,
               " of its size, so its effect has no digits ", "left; centre the data",
               std::same_as<Scalar, float> ? ", or use a model in double" : "");
  }
}

/// Throws FitError if rounding moves ln φ − ln Z by more than about 1%. A paired loss sees only
/// differences of ln φ, which may be ten times smaller.
template <Real Scalar>
void check_digits(const Check& check, const Contrast<Scalar>& contrast, const Limits& limits,
                  const Eigen::VectorXd& x) {
  // Conditionals hold only a few of the terms of ln φ.
  const bool whole = !contrast.batch.local() || !has_conditionals(contrast.model);
  const double size =
      Probe<Scalar>(contrast.model, x)(typical_points(contrast.data())).abs().mean();
  if (whole &&
      size * std::numeric_limits<Scalar>::epsilon() > (contrast.batch.paired() ? 1e-3 : 1e-2)) {
    check.fail(Cause::precision_lost, "ln φ is about ", size,
               ", so large that it has no digits left; centre the data, ",
               "write ln φ in terms of x less its mean, or drop parameters that have no effect");
  }
  // On a finite set the terms are bounded, and a sketch would cost a local fit a third of its time.
  if (contrast.batch.local() && contrast.model.is_linear() &&
      is_finite_set(contrast.model.support()))
    return;
  if (rounding_blur(contrast, x, limits.free_at(x)) > 0.02) {
    check.fail(Cause::precision_lost,
               "θ has no digits left: rounding it to the model's scalar type changes the density; ",
               "centre the data", std::same_as<Scalar, float> ? ", or use a model in double" : "");
  }
}

/// Makes all these checks, and returns the parameters for NceSummary::unbounded.
template <Real Scalar>
std::vector<Index> check_optimum(const Problem<Scalar>& problem, const Limits& limits,
                                 const Solution<Scalar>& solution) {
  const Check& check = problem.check;
  const Contrast<Scalar>& contrast = solution.contrast;
  const Eigen::VectorXd& x = solution.minimum.x;
  const bool finished = solution.minimum.summary.finished();
  check_resolved(check, contrast, solution.start);
  // One point on the wrong side has a slope of at least ½, shared among the K of its row.
  const auto sharing = static_cast<double>(std::max<Index>(1, contrast.batch.per_row));
  check_overlap(check, !(solution.at_minimum.errors * contrast.rows() * sharing < 0.5));
  if (finished) {
    check_differentiable(check, contrast, limits, x, problem.covariates);
    // A loss without Z needs this too, since it takes the data to follow φ wherever its noise
    // falls.
    check_integrates(check, problem.model, x, typical_points(contrast.data()), problem.covariates);
  }
  std::vector<Index> running = Runaways(contrast, limits, solution.start, x).find();
  // On a finite set the probabilities converge all the same, and so do the other parameters.
  const bool harmless =
      is_finite_set(contrast.model.support()) && 4 * std::ssize(running) < x.size();
  if (!running.empty() && !harmless) {
    check.fail(Cause::no_finite_optimum, "no finite optimum: the loss keeps falling as ",
               parameter_names(running, x.size() - 1), running.size() == 1 ? " runs" : " run",
               " off to infinity, as when a column of X ",
               "is constant, some combination of values never occurs, or a class is separable; set "
               "options.l2 or bounds, ",
               "or give more rows");
  }
  if (finished) check_digits(check, contrast, limits, x);
  return running;
}

/// Calls checks(). One wild value is a usual cause of their failing, so if X has one, the error
/// names it.
template <class Checks>
void naming_wild_values(const DataView& X, const Eigen::VectorXd& weights, const Checks& checks) {
  constexpr double kWild = 10;  // in a Gaussian, 35 deviations
  try {
    checks();
  } catch (const FitError& error) {
    const std::vector<Index> rows = present_rows(weights, X.rows());
    double farthest = kWild;
    std::string note;
    for (Index j = 0; j < X.cols() && !rows.empty(); ++j) {
      const ColumnProfile column(X.middle_cols(j, 1).gather<double>(rows), 0);
      for (const Index i : rows) {
        if (!(column.outlyingness(X(i, j)) > farthest)) continue;
        farthest = column.outlyingness(X(i, j));
        note = text(". The cause may be ", X.ranks().place(), "the value ", X(i, j), " at row ", i,
                    ", column ", j,
                    ", far outside the others: if it marks a missing value, leave that row out");
      }
    }
    throw FitError(error.what() + X.ranks().first_text(note), error.cause());
  }
}

}  // namespace unnorm::detail
