// The printing and the density of a fit without a normaliser.
#pragma once

#include <ostream>

#include "unnorm/contrast/result.hpp"
#include "unnorm/engine/guarded_model.hpp"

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

}  // namespace unnorm
