// Each of these functions draws a batch for the fit again, and sums over it.
#pragma once

#include <optional>
#include <ostream>
#include <vector>

#include "unnorm/core/on_ranks.hpp"
#include "unnorm/default_noise/noise_like.hpp"
#include "unnorm/engine/default_support.hpp"
#include "unnorm/engine/descent.hpp"
#include "unnorm/engine/sandwich.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/mcmc/anneal.hpp"
#include "unnorm/nce/infer.hpp"
#include "unnorm/nce/normalizer.hpp"
#include "unnorm/nce/objective_impl.hpp"

namespace unnorm {

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const NormalizerCheck& check) {
  return stream << "ln Z           " << check.log_partition << " ± " << check.standard_error << '\n'
                << "difference     " << check.difference << '\n'
                << "effective size " << check.effective_size << '\n';
}

namespace detail {

/// A support without its bounds: all the reals, or all the integers, in each variable. Beyond a few
/// discrete variables those keep their values, or most of the noise would fall outside them.
inline Support without_bounds(const Support& support) {
  constexpr Index kMostDiscrete = 4;
  std::vector<Domain> domains = domains_of(support);
  if (domains.empty()) return support;
  Index discrete = 0;
  for (const Domain& domain : domains) discrete += domain.discrete ? 1 : 0;
  for (Domain& domain : domains) {
    const Domain range{std::ceil(domain.lower), std::floor(domain.upper), true};
    const bool is_range = range.size() == domain.size() && range.includes(domain);
    if (!domain.discrete || (is_range && discrete <= kMostDiscrete)) {
      domain = Domain{.discrete = domain.discrete};
    }
  }
  return ProductSet(std::move(domains));
}

/// The contrast of a guarded model with this noise. If that is null, the default noise of these
/// rows alone stands in. It is the same for all models, whatever bounds they declare, so their
/// losses can be compared.
template <Real Scalar>
Contrast<Scalar> contrast_again(const Check& check, const AnyModel<Scalar>& model,
                                const DataView& X, const NoiseSource<Scalar>* noise,
                                const NceOptions& options, Index stored_numbers) {
  if (noise != nullptr) return against_noise(check, model, X, *noise, options, stored_numbers);
  check.data_to_fit("X", X, model.dimension(), options.threads);
  check.weights("options.weights", options.weights, X.rows(), X.part());
  const Support support = default_support(model, X, options.weights);
  check_inside(check, X, options.weights, support);
  const Eigen::MatrixXd rows = pilot_rows(X, options.weights, options.seed);
  check_has_volume(check, rows, X.epsilon(), support);
  const AnyNoise<Scalar> own = noise_like(rows, without_bounds(support), options.threads);
  return against_noise<Scalar>(check, guarded(model, support), X, own, options, stored_numbers);
}

/// The seed of noise that is independent of a fit's own.
inline std::uint64_t fresh_seed(const NceOptions& options) {
  return Random(options.seed, "fresh noise").bits();
}

/// The noise of a fit, if more of it can be drawn.
template <Real Scalar>
const NoiseSource<Scalar>* distribution_of(const FitView<Scalar>& fit) {
  return fit.noise && std::holds_alternative<AnyNoise<Scalar>>(*fit.noise) ? &*fit.noise : nullptr;
}

/// NCIC for an efficient estimate that was not fitted to this contrast: its loss there, plus the
/// trace of the curvature times its covariance. It is NaN if the noise overlaps too few rows to
/// tell models apart.
template <Real Scalar>
double criterion_on(const Contrast<Scalar>& contrast, const Eigen::VectorXd& estimates,
                    const Eigen::MatrixXd& covariance) {
  constexpr Index kSums = 1024;
  const Evaluation found = contrast.evaluate(estimates, false);
  if (!(found.overlap * contrast.rows() > static_cast<double>(estimates.size())) ||
      !all_finite(covariance)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const Eigen::MatrixXd curvature = inner_square(sketch(contrast, estimates, kSums), 1);
  return contrast.rows() * (found.loss + curvature.cwiseProduct(covariance).sum());
}

/// The error bars from rows that may be one rank's part.
template <Real Scalar>
Inference infer_on(const Check& check, const FitView<Scalar>& fit, const DataView& X,
                   const InferenceOptions& options) {
  const SerialEigen serial;
  const AnyModel<Scalar> model = fit.fitted_model(check);
  check_reported(check, options, model.parameter_count(), true);
  const Eigen::VectorXd estimates = with_constant(fit.parameters, -fit.log_partition);
  const Contrast<Scalar> contrast = contrast_again(
      check, model, X, fit.noise ? &*fit.noise : nullptr, fit.options, kStoredAutomaticNoise);
  double loss = contrast.value(estimates);
  if (!is_finite(loss)) {
    check.refuse(
        "the fit has no density at some row of X, which must be the data that it was fitted to");
  }
  const Limits limits(check, fit.options, model.parameter_count(), estimates);
  // The fit may have corrected c, and the sandwich needs the value at which the loss is least.
  const Limits only_constant = limits.only({}, estimates);
  const Eigen::VectorXd optimum = fit.summary.default_noise
                                      ? Descent(contrast, only_constant, {}).from(estimates).x
                                      : estimates;
  // Default noise adapts to each model, and losses against different noise do not compare.
  std::optional<Contrast<Scalar>> alike;
  if (fit.summary.default_noise && options.parameters.empty()) {
    const NceOptions same{
        .seed = fit.options.seed, .threads = fit.options.threads, .weights = fit.options.weights};
    alike = contrast_again<Scalar>(check, model, X, nullptr, same, 0);
    if (!fit.has_own_samples()) loss = alike->value(estimates);
  }
  Inference result = sandwich(check, contrast, limits, optimum,
                              {options, fit.options.weights, fit.summary.unbounded,
                               fit.noise.has_value(), fit.options.tolerance, loss});
  if (fit.has_own_samples() && alike) {
    result.ncic = result.robust_ncic = criterion_on(*alike, estimates, result.covariance);
  }
  for (Index i = 0; i < result.estimates.size(); ++i) {
    const Index position = options.parameters.empty() ? i : options.parameters[i];
    result.estimates[i] = estimates[position];
    // Chains give the noise's normaliser, and so c, only to within their own error.
    if (position < model.parameter_count() || !fit.has_own_samples()) continue;
    result.covariance(i, i) += std::pow(fit.summary.log_partition_error, 2);
    result.standard_errors[i] = std::sqrt(result.covariance(i, i));
  }
  result.effective_noise_size =
      importance(contrast, estimates).effective_share * contrast.noise().total_weight;
  return result;
}

template <Real Scalar>
Inference infer(const FitView<Scalar>& fit, const DataView& X, const InferenceOptions& options) {
  const Check check("infer");
  return on_ranks(options, [&](const InferenceOptions& own, const Ranks& ranks) {
    NceOptions fitted = fit.options;
    const DataView rows = spread_rows(check, X, ranks, &fitted.weights);
    return infer_on<Scalar>(
        check,
        {fit.model, fit.parameters, fit.log_partition, fit.summary, fit.noise, fitted, fit.support},
        rows, own);
  });
}

template <Real Scalar>
double held_out_loss(const FitView<Scalar>& fit, const DataView& X,
                     const NoiseSource<Scalar>* noise, NceOptions options) {
  const Check check("held_out_loss");
  const SerialEigen serial;
  if (noise == nullptr && !fit.summary.default_noise) noise = distribution_of(fit);
  options.seed = fresh_seed(options);
  return contrast_again(check, fit.fitted_model(check), X, noise, options, 0)
      .value(with_constant(fit.parameters, -fit.log_partition));
}

template <Real Scalar>
NormalizerCheck check_normalizer(const FitView<Scalar>& fit, const DataView& X, Index count) {
  const Check check("check_normalizer");
  check.not_empty("X", X);
  check.that(count >= 2, "count", count, "at least 2");
  const SerialEigen serial;
  NceOptions options = fit.options;
  options.seed = fresh_seed(options);
  options.noise_ratio = static_cast<double>(count) / sample_count(options.weights, X.rows());
  const AnyModel<Scalar> model = fit.fitted_model(check);
  const auto by_annealing = [&]() -> NormalizerCheck {
    check.data_to_fit("X", X, model.dimension(), options.threads);
    const Support support = default_support(model, X, options.weights);
    check_inside(check, X, options.weights, support);
    const Population<Scalar> found =
        anneal(check, guarded(model, support), fit.parameters,
               pilot_rows(X, options.weights, options.seed),
               {.seed = options.seed, .threads = options.threads, .tolerance = kLogPartitionError});
    return {found.log_partition, found.log_partition_error, found.log_partition - fit.log_partition,
            found.effective_size};
  };
  if (fit.has_own_samples()) return by_annealing();
  const LogIntegral gap = log_integral(
      contrast_again(check, model, X, distribution_of(fit), options, kStoredAutomaticNoise),
      with_constant(fit.parameters, -fit.log_partition));
  // A caller who asks for few points, or whose noise alone knows the support, gets what they give.
  const bool may_anneal = is_declared(model.support()) || !fit.noise;
  if (may_anneal && !(gap.error <= std::max(2 * kLogPartitionError, 10 / std::sqrt(count)))) {
    return by_annealing();
  }
  return {fit.log_partition + gap.value, gap.error, gap.value, gap.effective_size};
}

}  // namespace detail
}  // namespace unnorm
