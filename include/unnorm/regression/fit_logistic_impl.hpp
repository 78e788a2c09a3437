// Logistic regression. The columns are centred and scaled by medians, and dependent ones are left
// out. L-BFGS, preconditioned by the Hessian, finds the optimum. Newton steps then refine it, and
// prove that it is finite.
#pragma once

#include <optional>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/core/on_ranks.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/regression/fit_logistic.hpp"
#include "unnorm/regression/separation.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm {
namespace detail {

/// With a penalty and many columns, only the Hessian's diagonal is worth its cost.
inline bool uses_whole_hessian(Index columns, const LogisticOptions& options) {
  return options.l2_penalty == 0 || columns <= 1000;
}

/// Runs L-BFGS, and calls separated() at any point that classifies every row correctly. A new
/// Hessian is taken once the steps since the last one have cost about as much.
UNNORM_LAZY Minimum minimize_logistic(LogisticObjective& objective, const Eigen::VectorXd& start,
                                      const LogisticOptions& options,
                                      const std::function<void()>& separated) {
  Index evaluations = 0;
  Index next_hessian = 0;
  const auto loss = [&](const Eigen::VectorXd& theta, Eigen::VectorXd& gradient) {
    ++evaluations;
    const double value = objective(theta, gradient);
    if (objective.separates()) separated();
    return value;
  };
  std::optional<SemidefiniteSolver> hessian;
  const auto precondition = [&](const Eigen::VectorXd& theta) -> Preconditioner {
    if (!uses_whole_hessian(theta.size() - 1, options)) {
      return [inverse = objective.inverse_diagonal(theta)](const Eigen::VectorXd& g, const Mask&) {
        return Eigen::VectorXd(inverse.cwiseProduct(g));
      };
    }
    if (evaluations >= next_hessian) {
      hessian = objective.hessian(theta);
      next_hessian = evaluations + objective.size() / 16;
    }
    return [&](const Eigen::VectorXd& g, const Mask&) { return hessian->solve(g); };
  };
  return minimize(loss, start,
                  {.max_iterations = options.max_iterations,
                   .tolerance = 0,
                   .resolution = std::max(options.tolerance, 1e-15),
                   .precondition = precondition,
                   .progress = options.progress});
}

/// An outlier, such as a code for missing values, dominates the Hessian until it is classified with
/// a wide margin. So the fit to the inliers becomes the start, if it lowers the loss of all rows.
UNNORM_LAZY void improve_start(LogisticObjective& objective, LogisticObjective inliers,
                               LogisticOptions options, Eigen::VectorXd& start) {
  options.max_iterations = std::min(options.max_iterations, 100);
  options.progress = {};
  const Eigen::VectorXd other = minimize_logistic(inliers, start, options, [] {}).x;
  Eigen::VectorXd gradient;
  if (objective(other, gradient) < objective(start, gradient)) start = other;
}

/// The fit to checked rows of positive weight.
UNNORM_LAZY LogisticFit fit_weighted_rows(const Check& check, const DataView& x,
                                          const Eigen::VectorXd& labels, Eigen::VectorXd weights,
                                          const LogisticOptions& options) {
  const Ranks& ranks = x.ranks();
  const double total = ranks.reduced(weights.sum());
  weights /= total;
  const double ones = ranks.reduced(weights.dot(labels));
  const double zeros = ranks.reduced((weights.array() * (1 - labels.array())).sum());
  if (ones == 0 || zeros == 0) {
    check.fail(Cause::no_finite_optimum, "there is no finite optimum: y is ", ones == 0 ? 0 : 1,
               " in every row that has weight; both classes are needed");
  }
  const double penalty = std::min(options.l2_penalty / total, std::numeric_limits<double>::max());
  const bool penalized = options.l2_penalty > 0;
  const Index d = x.cols();
  Design design(x, options.threads);
  if (penalized) design.limit_scale(1 / std::sqrt(penalty));  // or a tiny column's would overflow
  if (!penalized) check_single_columns(check, design, labels);
  std::vector<Index> independent;
  if (uses_whole_hessian(d, options)) independent = design.independent_columns();
  if (!penalized) design.keep_only(independent);

  LogisticObjective objective(design, labels, weights, penalty);
  Eigen::VectorXd start = (std::log(ones) - std::log(zeros)) * Eigen::VectorXd::Unit(d + 1, d);
  if (design.has_outliers()) {
    improve_start(objective, {design, labels, design.without_outliers(weights), penalty}, options,
                  start);
  }
  Minimum minimum = minimize_logistic(objective, start, options, [&] {
    if (!penalized) fail_for_separation(check, "a hyperplane separates the classes completely");
  });
  if (uses_whole_hessian(d, options) && minimum.summary.finished()) {
    const bool proved = finish_by_newton(objective, std::ssize(independent), minimum);
    if (!proved && !penalized) {
      fail_for_separation(
          check,
          "a hyperplane separates the classes, but for rows that lie on it to within rounding");
    }
    minimum.summary.status = proved ? Status::converged : Status::stalled;
  }

  LogisticFit fit{.weights = minimum.x.head(d).cwiseProduct(design.scale()),
                  .summary = minimum.summary,
                  .threads = options.threads};
  fit.intercept = minimum.x[d] - fit.weights.dot(design.shift());
  if (!is_finite(fit.intercept))
    check.fail(Cause::precision_lost, "the weights overflow; rescale the data");
  for (Index j = 0; j < d; ++j) {
    if (design.scale()[j] == 0) fit.redundant_columns.push_back(j);
  }
  return fit;
}

/// Without a penalty the whole Hessian is needed, to tell whether there is an optimum.
inline constexpr Index kMaxUnpenalizedColumns = 10'000;

/// Checks the arguments, and leaves out the rows without weight.
UNNORM_LAZY LogisticFit fit_present_rows(const Check& check, const DataView& x, const DataView& y,
                                         const LogisticOptions& options) {
  check.non_negative("options.l2_penalty", options.l2_penalty);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.that(options.l2_penalty > 0 || x.cols() <= kMaxUnpenalizedColumns, "options.l2_penalty", 0,
             "positive for more than ", kMaxUnpenalizedColumns, " columns");
  check.data("X", x, options.threads);
  const Eigen::VectorXd labels =
      x.rows() + y.rows() * y.cols() > 0 ? as_vector(check, "y", y) : Eigen::VectorXd();
  check.size("y", labels.size(), x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    if (is_finite(labels[i]) && labels[i] * (1 - labels[i]) == 0) continue;
    check.refuse("y is ", labels[i], " at row ", i, ", but must be 0 or 1");
  }
  const Eigen::VectorXd& weights = options.sample_weights;
  check.weights("options.sample_weights", weights, x.rows(), x.part());
  if (weights.size() == 0 && !x.part().weighted) {
    return fit_weighted_rows(check, x, labels, Eigen::VectorXd::Ones(x.rows()), options);
  }
  if (x.ranks().all((weights.array() > 0).all()))
    return fit_weighted_rows(check, x, labels, weights, options);

  // Rows without weight must have no say in the rank or in separation either.
  const std::vector<Index> present = present_rows(weights, x.rows());
  return x.visit([&]<class Scalar>(Strided<const Scalar>) {
    const Matrix<Scalar> rows = x.gather<Scalar>(present);
    return fit_weighted_rows(check, spread_rows(check, rows, x.ranks()),
                             DataView(labels).gather<double>(present),
                             DataView(weights).gather<double>(present), options);
  });
}

template <class>
LogisticFit fit_logistic(const DataView& x, const DataView& y, const LogisticOptions& options) {
  const Check check("fit_logistic");
  return on_ranks(options, [&](LogisticOptions& own, const Ranks& ranks) {
    return fit_present_rows(check, spread_rows(check, x, ranks, &own.sample_weights), y, own);
  });
}

/// intercept + weights · x for each row, checked in the name of `caller`.
UNNORM_LAZY Eigen::VectorXd logits(std::string_view caller, const LogisticFit& fit,
                                   const DataView& x) {
  const Check check(caller);
  check.shape("X", x, fit.weights.size(), fit.threads);
  Eigen::VectorXd result = product(x, fit.weights, fit.threads);
  result.array() += fit.intercept;
  check_in_range(check, "X", x, result, fit.threads);
  return result;
}

}  // namespace detail

template <class>
Eigen::VectorXd LogisticFit::log_odds(const DataView& x) const {
  return detail::logits("LogisticFit::log_odds", *this, x);
}

template <class>
Eigen::VectorXd LogisticFit::probabilities(const DataView& x) const {
  const Eigen::VectorXd logits = detail::logits("LogisticFit::probabilities", *this, x);
  return detail::map_blocks<Eigen::VectorXd, double>(logits, 1, 1, [](Block<double>& block) {
    const auto sigmoid = [](auto z) { return simd::sigmoid(z, simd::exp_minus_abs(z)); };
    simd::transform(block.data(), sigmoid, block.data());
    return block.col(0);
  });
}

template <class>
Eigen::VectorXi LogisticFit::predict(const DataView& x) const {
  return (detail::logits("LogisticFit::predict", *this, x).array() > 0).template cast<int>();
}

}  // namespace unnorm
