// Pseudo-likelihood (Besag, 1975), and a path of L1 penalties by it.
#pragma once

#include "unnorm/contrast/fit.hpp"

namespace unnorm {

/// The result of `fit_penalty_path`.
template <Model M>
struct PenaltyPath {
  UnnormalizedFit<M> fit;        ///< The chosen parameters without the L1 penalty; the rest are 0.
  Eigen::VectorXd penalties{};   ///< The values of l1, falling.
  Eigen::MatrixXd parameters{};  ///< θ at each of them, in a column.
  /// For each, the mean loss on held-out rows of the parameters that it keeps, once refitted.
  Eigen::VectorXd held_out_losses{};
  Index best = 0;  ///< The position of the chosen penalty.
};

namespace detail {

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> fit_pseudolikelihood(const AnyModel<Scalar>& model,
                                                       const DataView& X,
                                                       const NceOptions& options);

template <Real Scalar>
PenaltyPath<AnyModel<Scalar>> fit_penalty_path(const AnyModel<Scalar>& model, const DataView& X,
                                               const NceOptions& options);

/// The same path, with another type of model.
template <Model M, Model Other>
PenaltyPath<M> with_model(const M& model, PenaltyPath<Other> path) {
  return {with_model(model, std::move(path.fit)), std::move(path.penalties),
          std::move(path.parameters), std::move(path.held_out_losses), path.best};
}

}  // namespace detail

/// Estimates θ by predicting each variable from all the others:
///
///     loss = −mean Σⱼ ln p(xⱼ | the rest of x)
///
/// That needs no noise that covers the model, and gives no Z. A variable with more than 64 values
/// is compared with `options.noise_ratio` others, by default 15. X may be a single row, such as an
/// image, if its variables share a few parameters.
template <Model M>
UnnormalizedFit<M> fit_pseudolikelihood(const M& model, const DataView& X,
                                        const NceOptions& options = {}) {
  return detail::with_model(model,
                            detail::fit_pseudolikelihood<typename M::Scalar>(model, X, options));
}

/// Finds which parameters are not 0. It fits by pseudo-likelihood under a falling L1 penalty, each
/// time from the last fit, and chooses the fewest parameters that predict held-out rows about as
/// well as any. `options.l1`, if set, is the least penalty to try.
template <Model M>
PenaltyPath<M> fit_penalty_path(const M& model, const DataView& X, const NceOptions& options = {}) {
  return detail::with_model(model, detail::fit_penalty_path<typename M::Scalar>(model, X, options));
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/contrast/penalty_path_impl.hpp"
#endif
