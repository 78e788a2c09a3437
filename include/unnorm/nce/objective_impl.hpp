// NceObjective, as a checked view of the engine's Contrast.
#pragma once

#include <utility>

#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/nce/objective.hpp"

namespace unnorm {
namespace detail {

/// The logistic loss between X and this noise, at `options.noise_ratio`, of which 0 is automatic.
/// Noise beyond `stored_numbers` is drawn again in each pass.
template <Real Scalar>
Contrast<Scalar> against_noise(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
                               const NoiseSource<Scalar>& noise, const NceOptions& options,
                               Index stored_numbers) {
  check.data_to_fit("X", X, model.dimension(), options.threads);
  check.non_negative("options.noise_ratio", options.noise_ratio);
  check.weights("options.weights", options.weights, X.rows(), X.part());
  check.one_process(options.ranks);
  check_noise_suits(check, noise, model.support(), X.cols());
  check_inside(check, X, options.weights, model.support());
  NoiseSampler<Scalar> sampler(check, noise, model.support(), options.noise_ratio, options.threads);
  sampler.stored_numbers = stored_numbers;
  return {model, logistic<Scalar>, sampler.draw(X, options.weights, options.seed, Stage::full),
          options.threads};
}

}  // namespace detail

template <Real Scalar>
NceObjective<Scalar>::NceObjective(const AnyModel<Scalar>& model, const DataView& X,
                                   const NoiseSource<Scalar>& noise, const NceOptions& options) {
  NceOptions own = options;
  if (own.noise_ratio == 0) own.noise_ratio = 1;
  contrast_ = std::make_shared<detail::Contrast<Scalar>>(detail::against_noise(
      detail::Check("NceObjective"), model, X, noise, own, detail::kStoredNoise));
}

template <Real Scalar>
double NceObjective<Scalar>::operator()(const Eigen::VectorXd& parameters,
                                        Eigen::VectorXd& gradient) const {
  Evaluation result = evaluate(parameters);
  gradient = std::move(result.gradient);
  return result.loss;
}

template <Real Scalar>
auto NceObjective<Scalar>::evaluate(const Eigen::VectorXd& parameters) const -> Evaluation {
  detail::Check("NceObjective").size("θ followed by c", parameters.size(), size());
  detail::Evaluation found = contrast_->evaluate(parameters);
  return {found.loss, std::move(found.gradient), found.overlap};
}

template <Real Scalar>
Index NceObjective<Scalar>::size() const {
  return contrast_->size();
}

template <Real Scalar>
double NceObjective<Scalar>::noise_ratio() const {
  return contrast_->batch.noise_ratio();
}

}  // namespace unnorm
