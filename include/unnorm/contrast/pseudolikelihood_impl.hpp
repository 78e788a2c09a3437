// The fit and the error bars of pseudo-likelihood.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/contrast/result.hpp"
#include "unnorm/engine/default_support.hpp"
#include "unnorm/engine/pseudolikelihood.hpp"
#include "unnorm/engine/sandwich.hpp"
#include "unnorm/mcmc/anneal.hpp"

namespace unnorm::detail {

/// The points of a window. With 16, a smooth conditional's normaliser is all but exact.
inline Index window_size(const Check& check, const NceOptions& options) {
  const Index others = noise_per_row(check, options.noise_ratio);
  return others > 0 ? others + 1 : 16;
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> pseudolikelihood_fit(const Check& check,
                                                       const AnyModel<Scalar>& model,
                                                       const DataView& X, NceOptions options) {
  const Support support = default_support(model, X, options.weights);
  const AnyModel<Scalar> own = guarded(model, support);
  const Pseudolikelihood<Scalar> method(check, own, X, options, window_size(check, options));
  const Solution<Scalar> found = method.solve(options);
  options.progress = nullptr;
  return {own,
          found.parameters(),
          {found.minimum.summary,
           method.problem().sampler.name(),
           found.contrast.batch.per_row,
           {},
           support,
           found.unbounded},
          {.pseudolikelihood = true},
          std::move(options)};
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> fit_pseudolikelihood(const AnyModel<Scalar>& model,
                                                       const DataView& X,
                                                       const NceOptions& options) {
  const Check check("fit_pseudolikelihood");
  check_fit(check, model, X, options);
  return pseudolikelihood_fit(check, model, X, with_prior(model, X, options, kPairCount));
}

/// `options` are the fit's, and start at its parameters. The scores of neighbouring variables
/// depend on each other, so it takes many rows to show their scatter. With few, that comes from
/// draws of the fitted model instead, which then has to be right.
template <Real Scalar>
Inference infer_pseudolikelihood(const Check& check, const UnnormalizedFit<AnyModel<Scalar>>& fit,
                                 const DataView& X, const NceOptions& options, Sampling sampling) {
  constexpr Index kFewRows = 8;    // below which Student's intervals are a fifth wider or more
  constexpr Index kManyRows = 64;  // from which they are all but normal
  const AnyModel<Scalar> model = guarded(fit.model, fit.summary.support);
  check_fit(check, model, X, options);
  const Pseudolikelihood<Scalar> method(check, model, X, options, window_size(check, options));
  const Problem<Scalar>& problem = method.problem();
  const Solution<Scalar> found = find_optimum(problem, method.rows(), options);
  sampling.same_noise = !problem.sampler.adapts();
  std::optional<Batch<Scalar>> replicas;
  const bool plain = options.weights.size() == 0 && sampling.options.groups.size() == 0;
  // This treats each row as a group, with degrees of freedom.
  if (plain && kFewRows <= X.rows() && X.rows() < kManyRows)
    sampling.options.sampling_weights = true;
  if (plain && X.rows() < kFewRows) {
    const Eigen::MatrixXd rows = pilot_rows(method.rows(), {}, options.seed);
    replicas = problem.sampler.draw(
        replicas_of(problem.model, fit.parameters, rows, options.seed, options.threads), {},
        options.seed, Stage::full);
  }
  return sandwich(check, found.contrast,
                  Limits(check, options, model.parameter_count(), found.start, false), found.start,
                  sampling, replicas ? &*replicas : nullptr);
}

}  // namespace unnorm::detail
