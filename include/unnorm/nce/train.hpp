// Plain NCE in mini-batches.
#pragma once

#include "unnorm/engine/row_source.hpp"
#include "unnorm/engine/training_options.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm {
namespace detail {

template <Real Scalar>
NceFit<AnyModel<Scalar>> train_nce(const AnyModel<Scalar>& model, const RowSource& X,
                                   const AnyNoise<Scalar>* noise, const TrainingOptions& options);

}  // namespace detail

/// `fit_nce` by Adam, with fresh noise for each batch, until the loss on held-out rows stops
/// falling. X is a matrix or a callback; with a callback, memory does not depend on the rows given.
template <Model M>
NceFit<M> train_nce(const M& model, const RowSource& X, const TrainingOptions& options = {}) {
  return detail::with_model(model,
                            detail::train_nce<typename M::Scalar>(model, X, nullptr, options));
}

/// The same with the caller's noise.
template <Model M>
NceFit<M> train_nce(const M& model, const RowSource& X, const AnyNoise<typename M::Scalar>& noise,
                    const TrainingOptions& options = {}) {
  return detail::with_model(model,
                            detail::train_nce<typename M::Scalar>(model, X, &noise, options));
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/train_impl.hpp"
#endif
