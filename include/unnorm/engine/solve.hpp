// Fitting a Problem in full batch. docs/architecture.md shows how the parts fit together.
#pragma once

#include "unnorm/engine/problem.hpp"

namespace unnorm::detail {

/// Checks the rows and the options of a full-batch fit.
template <Real Scalar>
void check_fit(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
               const NceOptions& options);

/// The options with the model's prior as their L2 penalty, unless they have a penalty. A loss that
/// counts the evidence several times needs the prior as often.
template <Real Scalar>
NceOptions with_prior(const AnyModel<Scalar>& model, const DataView& X, NceOptions options,
                      double times = 1) {
  if (options.l1 == 0 && options.l2 == 0) {
    options.l2 = times / std::pow(model.prior_scale(), 2) / sample_count(options.weights, X);
  }
  return options;
}

/// The optimum on all rows of X, which have passed `check_fit`, by L-BFGS.
template <Real Scalar>
Solution<Scalar> find_optimum(const Problem<Scalar>& problem, const DataView& X,
                              const NceOptions& options);

/// Throws FitError unless the result of `find_optimum` means what its status says, and lists its
/// unbounded parameters. A wild value among the weighted rows is named as a likely cause.
template <Real Scalar>
void diagnose(const Problem<Scalar>& problem, const NceOptions& options, const DataView& X,
              Solution<Scalar>& solution);

/// `find_optimum`, and then `diagnose`.
template <Real Scalar>
Solution<Scalar> solve(const Problem<Scalar>& problem, const DataView& X,
                       const NceOptions& options) {
  Solution<Scalar> solution = find_optimum(problem, X, options);
  diagnose(problem, options, X, solution);
  return solution;
}

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/engine/solve_impl.hpp"
#endif
