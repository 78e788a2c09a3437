// Conditional NCE (Ceylan and Gutmann, 2018) and ranking NCE (Ma and Collins, 2018), in full batch
// and in mini-batches. Both compare each row with noise points of its own, so Z cancels.
#pragma once

#include "unnorm/contrast/result.hpp"
#include "unnorm/engine/inference.hpp"
#include "unnorm/engine/row_source.hpp"
#include "unnorm/engine/training_options.hpp"

namespace unnorm {

/// Fixes the noise of conditional NCE as y = x + εξ, with a standard normal ξ.
class NoiseScale {
 public:
  /// One ε, in the units of the data.
  explicit NoiseScale(double all);
  /// An ε for each column.
  explicit NoiseScale(const DataView& each);

  /// One ε, or one for each column.
  const Eigen::VectorXd& values() const { return values_; }

 private:
  Eigen::VectorXd values_;
};

namespace detail {

// Each of these takes the rows as the columns of X, if that is not null, followed by those of Y.

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> fit_paired(const AnyModel<Scalar>& model, const DataView* X,
                                             const DataView& Y,
                                             const ContrastMethod<Scalar>& method,
                                             const NceOptions& options);

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> train_paired(const AnyModel<Scalar>& model, const DataView* X,
                                               const RowSource& Y,
                                               const ContrastMethod<Scalar>& method,
                                               const TrainingOptions& options);

template <Real Scalar>
Inference infer_paired(const UnnormalizedFit<AnyModel<Scalar>>& fit, const DataView* X,
                       const DataView& Y, const InferenceOptions& options);

}  // namespace detail

/// Estimates θ by telling each row x of X from K copies y that have taken a random step:
///
///     loss = mean softplus(ln φ(y) − ln φ(x))
///
/// That suits data near a manifold, which no fixed noise comes close to. It gives no Z. The steps
/// are sized automatically, and keep to the model's support. `options.noise_ratio` is K.
template <Model M>
UnnormalizedFit<M> fit_conditional_nce(const M& model, const DataView& X,
                                       const NceOptions& options = {}) {
  return detail::with_model(model,
                            detail::fit_paired<typename M::Scalar>(model, nullptr, X, {}, options));
}

/// The same with steps of the caller's scale.
template <Model M>
UnnormalizedFit<M> fit_conditional_nce(const M& model, const DataView& X, const NoiseScale& scale,
                                       const NceOptions& options = {}) {
  return detail::with_model(model, detail::fit_paired<typename M::Scalar>(
                                       model, nullptr, X, {.scale = scale.values()}, options));
}

/// Estimates a conditional model φ(y | x; θ), whose Z may vary with x in any way, by picking each
/// row's response y₀ out of K negatives that are drawn from noise pₙ:
///
///     loss = −mean ln(w₀ / Σⱼ wⱼ),   wⱼ = φ(yⱼ | x) / pₙ(yⱼ)
///
/// The model sees a row of X followed by the row of Y. `options.noise_ratio` is K, by default 20.
/// The noise is fitted to Y, and then sharpened for each row by a first fit. It gives no Z.
template <Model M>
UnnormalizedFit<M> fit_ranking_nce(const M& model, const DataView& X, const DataView& Y,
                                   const NceOptions& options = {}) {
  return detail::with_model(
      model, detail::fit_paired<typename M::Scalar>(model, &X, Y, {Y.cols()}, options));
}

/// The same with the caller's noise over the responses, which is used as it is.
template <Model M>
UnnormalizedFit<M> fit_ranking_nce(const M& model, const DataView& X, const DataView& Y,
                                   const AnyNoise<typename M::Scalar>& noise,
                                   const NceOptions& options = {}) {
  return detail::with_model(
      model, detail::fit_paired<typename M::Scalar>(model, &X, Y, {Y.cols(), noise}, options));
}

/// The same for a model without covariates.
template <Model M>
UnnormalizedFit<M> fit_ranking_nce(const M& model, const DataView& X,
                                   const NceOptions& options = {}) {
  return detail::with_model(
      model, detail::fit_paired<typename M::Scalar>(model, nullptr, X, {X.cols()}, options));
}

/// The same for a model without covariates, with the caller's noise.
template <Model M>
UnnormalizedFit<M> fit_ranking_nce(const M& model, const DataView& X,
                                   const AnyNoise<typename M::Scalar>& noise,
                                   const NceOptions& options = {}) {
  return detail::with_model(
      model, detail::fit_paired<typename M::Scalar>(model, nullptr, X, {X.cols(), noise}, options));
}

/// `fit_conditional_nce` in mini-batches, as `train_nce` is for `fit_nce`.
template <Model M>
UnnormalizedFit<M> train_conditional_nce(const M& model, const RowSource& X,
                                         const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_paired<typename M::Scalar>(model, nullptr, X, {}, options));
}

/// The same with steps of the caller's scale.
template <Model M>
UnnormalizedFit<M> train_conditional_nce(const M& model, const RowSource& X,
                                         const NoiseScale& scale,
                                         const TrainingOptions& options = {}) {
  return detail::with_model(model, detail::train_paired<typename M::Scalar>(
                                       model, nullptr, X, {.scale = scale.values()}, options));
}

/// `fit_ranking_nce` in mini-batches, for rows whose last `responses` columns are Y. The negatives
/// come from noise like Y, anew for each batch.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const RowSource& rows, Index responses,
                                     const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_paired<typename M::Scalar>(model, nullptr, rows, {responses}, options));
}

/// The same with the caller's noise, whose dimension is the number of responses.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const RowSource& rows,
                                     const AnyNoise<typename M::Scalar>& noise,
                                     const TrainingOptions& options = {}) {
  return detail::with_model(model, detail::train_paired<typename M::Scalar>(
                                       model, nullptr, rows, {noise.dimension(), noise}, options));
}

/// The same for covariates and responses in two matrices, which are copied into one.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const DataView& X, const DataView& Y,
                                     const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_paired<typename M::Scalar>(model, &X, Y, {Y.cols()}, options));
}

/// The covariance and standard errors of θ, from the rows that were fitted. It draws the noise
/// again, and so takes about as long as the fit. Refuses a fit that is not near an optimum for
/// these rows.
template <Model M>
Inference infer(const UnnormalizedFit<M>& fit, const DataView& X,
                const InferenceOptions& options = {}) {
  return detail::infer_paired(detail::with_model(AnyModel(fit.model), fit), nullptr, X, options);
}

/// The same for covariates and responses in two matrices.
template <Model M>
Inference infer(const UnnormalizedFit<M>& fit, const DataView& X, const DataView& Y,
                const InferenceOptions& options = {}) {
  return detail::infer_paired(detail::with_model(AnyModel(fit.model), fit), &X, Y, options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/contrast/fit_impl.hpp"
#endif
