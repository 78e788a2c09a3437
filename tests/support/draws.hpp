// Checks of draws, and of fits in many variables, against an Oracle.
#pragma once

#include <cmath>

#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/many_variables.hpp"

namespace unnorm::test {

/// The same model as a user would write it by hand, with no gradient by x and no conditionals.
inline AnyModel<double> by_hand(const AnyModel<double>& model) {
  return conformance::Bare<double>{model, model.support()};
}

/// Each mean of ∇ ln φ over the points is within six standard errors of its exact value. The
/// errors are those of independent rows, from the scatter of the means of exact draws.
inline void check_moments(const Oracle& oracle, const Eigen::VectorXd& theta,
                          const DataView& points) {
  constexpr Index kBatches = 40;
  constexpr Index kRows = 100;
  const Eigen::VectorXd exact = oracle.mean_scores(theta);
  const Eigen::MatrixXd drawn = oracle.draw(theta, kBatches * kRows, 99);
  Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(theta.size());
  for (Index b = 0; b < kBatches; ++b) {
    const Eigen::VectorXd mean =
        mean_log_density(oracle.model, theta, drawn.middleRows(b * kRows, kRows)).gradient;
    variances += (mean - exact).array().square() * kRows / kBatches / points.rows();
  }
  const Eigen::ArrayXd errors = mean_log_density(oracle.model, theta, points).gradient - exact;
  CHECK((errors.abs() / variances.sqrt()).maxCoeff() < 6);
}

/// Twice the log-likelihood that θ loses against the maximum, for each parameter. For an estimator
/// with 1 + e times the least variance, its mean is e.
inline double excess(const Oracle& oracle, const Eigen::VectorXd& theta, const Eigen::MatrixXd& X) {
  const double best = oracle.log_likelihood(oracle.maximum_likelihood(X), X).value;
  return 2 * (best - oracle.log_likelihood(theta, X).value) / static_cast<double>(theta.size());
}

/// The cause of the FitError that a call throws, or Cause::other if it throws none.
template <class Call>
Cause cause_of_failure(const Call& call) {
  try {
    call();
  } catch (const FitError& error) {
    return error.cause();
  }
  return Cause::other;
}

}  // namespace unnorm::test
