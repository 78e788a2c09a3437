// The result of the methods that estimate θ without a normaliser.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/engine/options.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/noise/any_noise.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// How a fit by conditional or ranking NCE, or by pseudo-likelihood, went. Its loss is the mean for
/// a data point.
struct ContrastSummary : Summary {
  std::string noise{};    ///< The noise that was used.
  Index noise_ratio = 0;  ///< K, the number of noise points for each data point.
  /// For conditional NCE, the standard deviation of the short steps in each column.
  Eigen::VectorXd noise_scale{};
  Support support{};               ///< The set that the noise was kept to.
  std::vector<Index> unbounded{};  ///< As in NceSummary.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const ContrastSummary& summary);

/// Which method made an UnnormalizedFit, and what the caller said of its noise.
template <Real Scalar>
struct ContrastMethod {
  /// For ranking NCE, how many of the last columns are Y. Conditional NCE has none.
  std::optional<Index> responses{};
  std::optional<AnyNoise<Scalar>> noise{};  ///< For ranking NCE, the noise, if it was given.
  Eigen::VectorXd scale{};        ///< For conditional NCE, the NoiseScale, if it was given.
  bool pseudolikelihood = false;  ///< Whether it was neither, but pseudo-likelihood.
};

namespace detail {

template <Real Scalar>
Vector<Scalar> unnormalized_log_density(const AnyModel<Scalar>& model,
                                        const Eigen::VectorXd& parameters, const DataView& X,
                                        int threads);

template <Real Scalar>
Matrix<Scalar> sample_unnormalized(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                                   const Support& support, const ContrastMethod<Scalar>& method,
                                   Index rows, std::uint64_t seed, int threads);

}  // namespace detail

/// A model whose θ is fitted and whose Z is unknown. So it has no `log_density` or `log_partition`.
template <Model M>
struct UnnormalizedFit {
  M model;                                      ///< The model that was fitted.
  Eigen::VectorXd parameters{};                 ///< θ.
  ContrastSummary summary{};                    ///< How the fit went.
  ContrastMethod<typename M::Scalar> method{};  ///< For `infer`.
  NceOptions options{};  ///< For `infer`: those that were used, without the callback.

  /// ln φ of each row, or −∞ outside the model's declared support. Only differences mean anything,
  /// and for a conditional model only those between rows with the same covariates.
  Vector<typename M::Scalar> unnormalized_log_density(const DataView& X, int threads = 0) const {
    return detail::unnormalized_log_density<typename M::Scalar>(model, parameters, X, threads);
  }

  /// So many draws from the fitted model, which may have no covariates. Throws FitError if φ does
  /// not integrate, or if the chains do not mix.
  Matrix<typename M::Scalar> sample(Index rows, std::uint64_t seed = 0) const {
    return detail::sample_unnormalized<typename M::Scalar>(model, parameters, summary.support,
                                                           method, rows, seed, options.threads);
  }
};

namespace detail {

/// The same fit, with another type of model.
template <Model M, Model Other>
UnnormalizedFit<M> with_model(const M& model, UnnormalizedFit<Other> fit) {
  return {model, std::move(fit.parameters), std::move(fit.summary), std::move(fit.method),
          std::move(fit.options)};
}

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/contrast/result_impl.hpp"
#endif
