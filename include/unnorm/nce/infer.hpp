// What can be asked of a noise-contrastive fit afterwards: error bars and information criteria, its
// loss on other rows, and a check of ln Z.
#pragma once

#include <iosfwd>

#include "unnorm/engine/inference.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm {

/// ln Z at the fitted θ by importance sampling or annealing, which owes nothing to the fitted c.
struct NormalizerCheck {
  double log_partition = 0;   ///< The estimate.
  double standard_error = 0;  ///< Its sampling error, and any mass that the noise missed.
  double difference = 0;      ///< The estimate less the fit's: ln of the integral of its density.
  double effective_size =
      0;  ///< (Σ w)² / Σ w². For annealing, the draws that the chains were worth.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const NormalizerCheck& check);

namespace detail {

template <Real Scalar>
Inference infer(const FitView<Scalar>& fit, const DataView& X, const InferenceOptions& options);

template <Real Scalar>
double held_out_loss(const FitView<Scalar>& fit, const DataView& X,
                     const NoiseSource<Scalar>* noise, NceOptions options);

template <Real Scalar>
NormalizerCheck check_normalizer(const FitView<Scalar>& fit, const DataView& X, Index count);

}  // namespace detail

/// The covariance, standard errors and NCIC of a fit, from the data X that it was fitted to. A fit
/// that was rebuilt without its noise gets the default noise of X. Refuses a fit that is not at an
/// optimum for X.
template <Model M>
Inference infer(const NceFit<M>& fit, const DataView& X, const InferenceOptions& options = {}) {
  return detail::infer(detail::view_of(fit), X, options);
}

/// The loss −J/T of a fit on other rows, against this noise. Of the options, `noise_ratio` (0 means
/// automatic), `seed`, `threads` and `weights` apply. Smaller is better.
template <Model M>
double held_out_loss(const NceFit<M>& fit, const DataView& X,
                     const NoiseSource<typename M::Scalar>& noise, const NceOptions& options = {}) {
  return detail::held_out_loss(detail::view_of(fit), X, &noise, options);
}

/// The same against the noise that the fit was given, or else the default noise of these rows.
/// Either way it compares fits of different models.
template <Model M>
double held_out_loss(const NceFit<M>& fit, const DataView& X) {
  return detail::held_out_loss<typename M::Scalar>(
      detail::view_of(fit), X, nullptr, {.seed = fit.options.seed, .threads = fit.options.threads});
}

/// Checks a fit's ln Z with `count` fresh points of its noise, or of the default noise of X, the
/// data that it was fitted to. Where those leave an error above 0.03, or the fit drew from the
/// model, it anneals fresh chains instead.
template <Model M>
NormalizerCheck check_normalizer(const NceFit<M>& fit, const DataView& X, Index count = 200'000) {
  return detail::check_normalizer(detail::view_of(fit), X, count);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/infer_impl.hpp"
#endif
