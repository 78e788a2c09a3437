// Checks of a fit on points that it has not seen: new data, and new noise.
#pragma once

#include <cmath>
#include <ostream>
#include <utility>
#include <variant>

#include "unnorm/nce/normalizer.hpp"
#include "unnorm/nce/pilot.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm {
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

/// The objective with the default noise of these rows alone, and its usual ν. It is the same for
/// all models, whatever bounds they declare, so their losses can be compared.
template <Real Scalar>
NceObjective<Scalar> reference_objective(const Check& check, AnyModel<Scalar> model,
                                         const DataView& X, NceOptions options) {
  check.data_to_fit("X", X, model.dimension(), options.threads);
  check.weights("options.weights", options.weights, X.rows());
  if (!is_declared(model.support())) {
    model = DefinedPart(model, default_support(model, X, options.weights));
  }
  check_inside(check, X, options.weights, model.support());
  const AnyNoise<Scalar> noise =
      noise_like(check, pilot_rows(X, options.weights, options.seed), X.epsilon(),
                 without_bounds(model.support()), options.threads);
  if (options.noise_ratio == 0) options.noise_ratio = automatic_noise_ratio(X, options.weights);
  return {model, X, noise, options, check, kStoredDefaultNoise};
}

/// The seed of noise that is independent of a fit's own.
inline std::uint64_t fresh_seed(const NceOptions& options) {
  return Random(options.seed, "fresh noise").bits();
}

/// The distribution of a fit's noise, if it has one.
template <Model M>
const AnyNoise<typename M::Scalar>* noise_distribution(const NceFit<M>& fit) {
  return fit.noise ? std::get_if<AnyNoise<typename M::Scalar>>(&*fit.noise) : nullptr;
}

}  // namespace detail

/// The loss −J/T of a fit on other rows, against this noise. Of the options, `noise_ratio` (0 means
/// automatic), `seed`, `threads` and `weights` apply. Smaller is better.
template <Model M>
double held_out_loss(const NceFit<M>& fit, const DataView& X,
                     const NoiseSource<typename M::Scalar>& noise, NceOptions options = {}) {
  const detail::Check check("held_out_loss");
  check.not_empty("X", X);
  if (options.noise_ratio == 0)
    options.noise_ratio = detail::automatic_noise_ratio(X, options.weights);
  options.seed = detail::fresh_seed(options);
  const NceObjective<typename M::Scalar> objective(detail::fitted_model(check, fit), X, noise,
                                                   options, check, 0);
  return objective.evaluate(fit.estimates()).loss;
}

/// The same against the noise that the fit was given, or else the default noise of these rows.
/// Either way it compares fits of different models.
template <Model M>
double held_out_loss(const NceFit<M>& fit, const DataView& X) {
  const NceOptions options{.seed = fit.options.seed, .threads = fit.options.threads};
  const auto* noise = detail::noise_distribution(fit);
  if (noise != nullptr && !fit.summary.default_noise) return held_out_loss(fit, X, *noise, options);
  const detail::Check check("held_out_loss");
  const detail::SerialEigen serial;
  return detail::reference_objective(
             check, detail::fitted_model(check, fit), X,
             {.seed = detail::fresh_seed(options), .threads = options.threads})
      .evaluate(fit.estimates())
      .loss;
}

/// ln Z at the fitted θ by importance sampling, which owes nothing to the fitted c.
struct NormalizerCheck {
  double log_partition = 0;   ///< The estimate.
  double standard_error = 0;  ///< Its sampling error, and any mass that the noise missed.
  double difference = 0;      ///< The estimate less the fit's: ln of the integral of its density.
  double effective_size = 0;  ///< (Σ w)² / Σ w². Below 100 or so, the noise misses the model.
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const NormalizerCheck& check) {
  return stream << "ln Z           " << check.log_partition << " ± " << check.standard_error << '\n'
                << "difference     " << check.difference << '\n'
                << "effective size " << check.effective_size << '\n';
}

/// Checks a fit's ln Z with `count` fresh points of its noise. A fit that has no noise to draw from
/// gets the default noise of X, the data that it was fitted to. X also shows what the noise misses.
template <Model M>
NormalizerCheck check_normalizer(const NceFit<M>& fit, const DataView& X, Index count = 200'000) {
  using Scalar = typename M::Scalar;
  const detail::Check check("check_normalizer");
  check.not_empty("X", X);
  check.that(count >= 2, "count", count, "at least 2");
  const detail::SerialEigen serial;
  const AnyModel<Scalar> model = detail::fitted_model(check, fit);
  NceOptions options = fit.options;
  options.seed = detail::fresh_seed(options);
  options.noise_ratio =
      static_cast<double>(count) / detail::sample_count(options.weights, X.rows());
  const auto* noise = detail::noise_distribution(fit);
  const NceObjective<Scalar> objective =
      noise != nullptr ? NceObjective<Scalar>(model, X, *noise, options, check, 0)
                       : detail::reference_objective(check, model, X, options);
  const detail::LogIntegral gap = detail::log_integral(objective, fit.estimates());
  return {fit.log_partition + gap.value, gap.error, gap.value, gap.effective_size};
}

}  // namespace unnorm
