// Fitting a model by noise-contrastive estimation.
#pragma once

#include "unnorm/nce/result.hpp"

namespace unnorm {
namespace detail {

template <Real Scalar>
NceFit<AnyModel<Scalar>> fit_nce(const AnyModel<Scalar>& model, const DataView& X,
                                 const NceOptions& options);

template <Real Scalar>
NceFit<AnyModel<Scalar>> fit_nce(const AnyModel<Scalar>& model, const DataView& X,
                                 const NoiseSource<Scalar>& noise, const NceOptions& options);

}  // namespace detail

/// Estimates θ and ln Z by logistic regression between the rows of X and noise that is chosen to
/// cover both data and model: a mixture like the data, or where that is poor, draws from the model
/// itself. Z is taken over the model's declared support, or else wherever ln φ is defined. Throws
/// FitError if φ does not integrate there, or the loss has no finite optimum.
template <Model M>
NceFit<M> fit_nce(const M& model, const DataView& X, const NceOptions& options = {}) {
  return detail::with_model(model, detail::fit_nce<typename M::Scalar>(model, X, options));
}

/// The same with the caller's noise, a Noise or NoiseSamples, whose support is the model's unless
/// that declares one. Throws FitError also if data and noise do not overlap.
template <Model M>
NceFit<M> fit_nce(const M& model, const DataView& X, const NoiseSource<typename M::Scalar>& noise,
                  const NceOptions& options = {}) {
  return detail::with_model(model, detail::fit_nce<typename M::Scalar>(model, X, noise, options));
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/fit_impl.hpp"
#endif
