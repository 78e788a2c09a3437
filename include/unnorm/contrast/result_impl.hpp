// The printing, the density and the draws of a fit without a normaliser.
#pragma once

#include <ostream>

#include "unnorm/contrast/result.hpp"
#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/mcmc/sample.hpp"

namespace unnorm {

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const ContrastSummary& summary) {
  stream << static_cast<const Summary&>(summary)  //
         << "support        " << summary.support << '\n'
         << "noise          " << summary.noise << ", K = " << summary.noise_ratio << '\n';
  for (const Index i : summary.unbounded) stream << "unbounded      θ[" << i << "]\n";
  return stream;
}

template <Real Scalar>
Vector<Scalar> detail::unnormalized_log_density(const AnyModel<Scalar>& model,
                                                const Eigen::VectorXd& parameters,
                                                const DataView& X, int threads) {
  const Check check("UnnormalizedFit::unnormalized_log_density");
  check.size("parameters", parameters.size(), model.parameter_count());
  return fitted_log_density(check, guarded(model, model.support()), parameters, 0, X, threads);
}

template <Real Scalar>
Matrix<Scalar> detail::sample_unnormalized(const AnyModel<Scalar>& model,
                                           const Eigen::VectorXd& parameters,
                                           const Support& support,
                                           const ContrastMethod<Scalar>& method, Index rows,
                                           std::uint64_t seed, int threads) {
  const Check check("UnnormalizedFit::sample");
  check.size("parameters", parameters.size(), model.parameter_count());
  check.finite("parameters", parameters);
  if (method.responses && *method.responses < model.dimension()) {
    check.refuse("the model is conditional, and has no distribution for its covariates");
  }
  return sample_fit(check, guarded(model, is_declared(support) ? support : model.support()),
                    parameters, method.noise ? &*method.noise : nullptr, {}, rows, seed, threads);
}

}  // namespace unnorm
