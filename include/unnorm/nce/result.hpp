// The result of a noise-contrastive fit.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "unnorm/engine/noise_samples.hpp"
#include "unnorm/engine/options.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/nce/summary.hpp"

namespace unnorm {

/// A fitted model, which `save` stores whole. `NceFit<M>{model, parameters, log_partition}` makes
/// one from numbers, on the support that the model declares.
template <Model M>
struct NceFit {
  using Scalar = typename M::Scalar;

  M model;                       ///< The model that was fitted.
  Eigen::VectorXd parameters{};  ///< θ.
  double log_partition = 0;      ///< ln Z, which is −c.
  NceSummary summary{};          ///< How the fit went.
  /// The noise that was used.
  std::optional<NoiseSource<Scalar>> noise{};
  /// The options that were used, with ν filled in and without the callback.
  NceOptions options{};
  /// The set over which Z was taken. If none is declared here, it is the model's.
  Support support{};

  /// θ followed by c, as `NceObjective` and `NceOptions::start` take them.
  Eigen::VectorXd estimates() const;

  /// The normalised log-density ln φ(x; θ) − ln Z of each row of X. It is −∞ outside the support,
  /// and where ln φ is not defined.
  Vector<Scalar> log_density(const DataView& X) const;

  /// So many draws from the fitted density, a row each. Throws FitError if chains are needed for
  /// that, and do not mix.
  Matrix<Scalar> sample(Index rows, std::uint64_t seed = 0) const;
};

namespace detail {

/// The same fit, with another type of model.
template <Model M, Model Other>
NceFit<M> with_model(const M& model, NceFit<Other> fit) {
  return {model,
          std::move(fit.parameters),
          fit.log_partition,
          std::move(fit.summary),
          std::move(fit.noise),
          std::move(fit.options),
          std::move(fit.support)};
}

/// The members of a fit, whatever the type of its model, for the functions that read one.
template <Real Scalar>
struct FitView {
  AnyModel<Scalar> model;
  const Eigen::VectorXd& parameters;
  double log_partition;
  const NceSummary& summary;
  const std::optional<NoiseSource<Scalar>>& noise;
  const NceOptions& options;
  const Support& support;

  /// The model on the fit's support. Refuses members that do not belong together.
  AnyModel<Scalar> fitted_model(const Check& check) const;
  Vector<Scalar> log_density(const DataView& X) const;
  Matrix<Scalar> sample(Index rows, std::uint64_t seed) const;

  /// Whether the noise is draws from the model.
  bool has_own_samples() const {
    return summary.default_noise && noise && std::holds_alternative<NoiseSamples<Scalar>>(*noise);
  }
};

template <Model M>
FitView<typename M::Scalar> view_of(const NceFit<M>& fit) {
  return {fit.model, fit.parameters, fit.log_partition, fit.summary,
          fit.noise, fit.options,    fit.support};
}

/// θ followed by c.
Eigen::VectorXd with_constant(const Eigen::VectorXd& parameters, double constant);

}  // namespace detail

template <Model M>
Eigen::VectorXd NceFit<M>::estimates() const {
  return detail::with_constant(parameters, -log_partition);
}

template <Model M>
Vector<typename M::Scalar> NceFit<M>::log_density(const DataView& X) const {
  return detail::view_of(*this).log_density(X);
}

template <Model M>
Matrix<typename M::Scalar> NceFit<M>::sample(Index rows, std::uint64_t seed) const {
  return detail::view_of(*this).sample(rows, seed);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/result_impl.hpp"
#endif
