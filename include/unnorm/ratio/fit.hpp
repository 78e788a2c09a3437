// Estimating the ratio of two densities from a sample of each.
#pragma once

#include "unnorm/ratio/model_fitter.hpp"
#include "unnorm/ratio/warped_fit.hpp"

namespace unnorm {
namespace detail {

/// Checks the arguments, and copies the samples.
inline TwoSamples checked_samples(const Check& check, const DataView& P, const DataView& Q,
                                  const DensityRatioOptions& options) {
  check.data("P", P, options.threads);
  check.data_to_fit("Q", Q, P.cols(), options.threads);
  check.between("options.bridges", options.bridges, 0, DensityRatioOptions::kMaxBridges);
  return {P.gather<double>(shuffled_rows(P.rows(), options.seed)),
          Q.gather<double>(shuffled_rows(Q.rows(), options.seed)),
          std::max(P.epsilon(), Q.epsilon()), options.threads};
}

}  // namespace detail

/// Estimates ln p/q from the rows of P and of Q, whose numbers may differ. Where the two hardly
/// overlap, it goes from one to the other through waymarks. Each step is the log-ratio of two
/// Gaussians or Gaussian mixtures, corrected by neural networks if held-out rows call for them.
UNNORM_LAZY DensityRatioFit fit_density_ratio(const DataView& P, const DataView& Q,
                                              const DensityRatioOptions& options = {}) {
  const detail::Check check("fit_density_ratio");
  return detail::fit_warped_ratio(check, detail::checked_samples(check, P, Q, options), options);
}

/// The same, with ln φ(x; θ) + c of any Model as each step, fitted by logistic regression. A
/// network is trained in mini-batches, and stopped by held-out rows.
template <Model M>
DensityRatioFit fit_density_ratio(const M& model, const DataView& P, const DataView& Q,
                                  const DensityRatioOptions& options = {}) {
  const detail::Check check("fit_density_ratio");
  check.not_empty("P", P);
  check.columns("P", P, model.dimension());
  bool is_network = false;
  if constexpr (requires { model.is_network(); }) is_network = model.is_network();
  return detail::fit_model_ratio<typename M::Scalar>(
      check, model, is_network, detail::checked_samples(check, P, Q, options), options);
}

}  // namespace unnorm
