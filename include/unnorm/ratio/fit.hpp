// Estimating the ratio of two densities from a sample of each.
#pragma once

#include "unnorm/model/any_model.hpp"
#include "unnorm/ratio/options.hpp"
#include "unnorm/ratio/result.hpp"

namespace unnorm {
namespace detail {

template <Real Scalar>
DensityRatioFit fit_model_ratio(const AnyModel<Scalar>& model, const DataView& P, const DataView& Q,
                                const DensityRatioOptions& options);

}  // namespace detail

/// Estimates ln p/q from the rows of P and of Q, whose numbers may differ. Where the two hardly
/// overlap, it goes from one to the other through waymarks. Each step is the log-ratio of two
/// Gaussians or Gaussian mixtures, corrected by neural networks if held-out rows call for them.
/// Columns may hold codes in any order, and rows may be repeated.
UNNORM_LAZY DensityRatioFit fit_density_ratio(const DataView& P, const DataView& Q,
                                              const DensityRatioOptions& options = {});

/// The same, with ln φ(x; θ) + c of any Model as each step, fitted by logistic regression. A
/// network is trained in mini-batches, and stopped by held-out rows.
template <Model M>
DensityRatioFit fit_density_ratio(const M& model, const DataView& P, const DataView& Q,
                                  const DensityRatioOptions& options = {}) {
  return detail::fit_model_ratio<typename M::Scalar>(model, P, Q, options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/ratio/fit_impl.hpp"
#endif
