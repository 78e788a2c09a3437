// The density of a noise-contrastive fit.
#pragma once

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm::detail {

UNNORM_INLINE Eigen::VectorXd with_constant(const Eigen::VectorXd& parameters, double constant) {
  Eigen::VectorXd all(parameters.size() + 1);
  *std::copy(parameters.begin(), parameters.end(), all.begin()) = constant;
  return all;
}

template <Real Scalar>
AnyModel<Scalar> FitView<Scalar>::fitted_model(const Check& check) const {
  check.size("fit.parameters", parameters.size(), model.parameter_count());
  check.finite("fit.parameters", parameters);
  check.that(is_finite(log_partition), "fit.log_partition", log_partition, "finite");
  check_support_size(check, support, model.dimension());
  return guarded(model, is_declared(support) ? support : model.support());
}

template <Real Scalar>
Vector<Scalar> FitView<Scalar>::log_density(const DataView& X) const {
  const Check check("NceFit::log_density");
  return fitted_log_density(check, fitted_model(check), parameters, log_partition, X,
                            options.threads);
}

}  // namespace unnorm::detail
