// The density of a noise-contrastive fit, and draws from it.
#pragma once

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/mcmc/sample.hpp"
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

template <Real Scalar>
Matrix<Scalar> FitView<Scalar>::sample(Index rows, std::uint64_t seed) const {
  const Check check("NceFit::sample");
  const AnyModel<Scalar> fitted = fitted_model(check);
  const auto* samples = noise ? std::get_if<NoiseSamples<Scalar>>(&*noise) : nullptr;
  if (samples != nullptr && !is_declared(fitted.support())) {
    check.refuse("the fit's noise was a set of samples, which do not show the support; set ",
                 "fit.support");
  }
  Eigen::MatrixXd known;
  if (has_own_samples()) known = typical_points(*samples->points());
  // Noise that leaves ln Z in doubt misses a part of the model, and so would draws through it.
  const bool covers = summary.log_partition_error < 0.05 || !is_declared(fitted.support());
  const auto* through = noise && covers ? std::get_if<AnyNoise<Scalar>>(&*noise) : nullptr;
  return sample_fit(check, fitted, parameters, through, known, rows, seed, options.threads);
}

}  // namespace unnorm::detail
