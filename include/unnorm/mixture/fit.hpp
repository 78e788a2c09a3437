// Gaussian mixtures: the options, the result and the entry point.
#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/noise/gaussian_mixture.hpp"

namespace unnorm {
namespace detail {
struct FactoredMixture;
}  // namespace detail

/// Options of `fit_gaussian_mixture`.
struct GaussianMixtureOptions {
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most EM steps on all rows.
  int max_iterations = 500;
  /// EM has converged when a step raises the mean log-likelihood by no more than this.
  double tolerance = 1e-5;
  /// This share of each column's squared spread is added to its variance in every component. The
  /// spread is the standard deviation, or if less, that of the densest part or that given the other
  /// columns.
  double covariance_floor = 1e-6;
  /// The most components, when their number is chosen automatically.
  Index max_components = 32;
  /// How many k-means starts to try, when the number of components is given; at most 10,000.
  int starts = 3;
  /// A weight for each row, which counts as that many copies of it; empty means all 1.
  Eigen::VectorXd weights{};
  /// Called in the stages "splitting", "starting" and "EM", with minus the mean log-likelihood.
  ProgressCallback progress{};
  /// The processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

/// How the fit of a Gaussian mixture went.
struct GaussianMixtureSummary {
  Status status = Status::iteration_limit;  ///< Why EM stopped.
  int iterations = 0;                       ///< EM steps on all rows.
  Index components = 0;                     ///< Fewer than asked for if the rows cannot fill them.

  /// Whether the stopping rule was met.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const GaussianMixtureSummary& summary) {
  return stream << "status      " << summary.status << '\n'
                << "iterations  " << summary.iterations << '\n'
                << "components  " << summary.components << '\n';
}

/// A mixture of k Gaussians, by falling weight. Its first three fields are enough to rebuild it.
struct GaussianMixtureFit {
  Eigen::VectorXd weights{};                   ///< k probabilities.
  Eigen::MatrixXd means{};                     ///< k × d.
  std::vector<Eigen::MatrixXd> covariances{};  ///< k matrices of d × d.
  Eigen::VectorXi labels{};                    ///< Each row's most probable component.
  double log_likelihood = 0;                   ///< Σ w ln p(x) over the rows.
  double bic = 0;                              ///< −2 log_likelihood + parameters · ln Σ w.
  GaussianMixtureSummary summary{};            ///< How the fit went.
  /// Saves factoring the covariances in each call, as long as the first three fields stay the same.
  std::shared_ptr<const detail::FactoredMixture> factored{};

  /// The mixture as a Noise, to sample from or to give to `fit_nce`.
  template <Real Scalar = double>
  GaussianMixtureNoise<Scalar> noise() const {
    detail::Check("GaussianMixtureFit").size("covariances", std::ssize(covariances), means.rows());
    std::vector<GaussianNoise<Scalar>> components;
    for (Index k = 0; k < means.rows(); ++k) components.emplace_back(means.row(k), covariances[k]);
    return {weights, std::move(components)};
  }

  /// So many independent draws, a row each. The seed fixes them, whatever the number of threads.
  UNNORM_LAZY Eigen::MatrixXd sample(Index rows, std::uint64_t seed = 0, int threads = 0) const;
  /// The log-density of each row of X; −∞ where it is below the range of a double.
  UNNORM_LAZY Eigen::VectorXd log_density(const DataView& X, int threads = 0) const;
  /// The probability of each component for each row of X, n × k.
  UNNORM_LAZY Eigen::MatrixXd responsibilities(const DataView& X, int threads = 0) const;
  /// The most probable component of each row. On the fitted data it equals `labels`.
  UNNORM_LAZY Eigen::VectorXi predict(const DataView& X, int threads = 0) const;
};

/// Fits a mixture of k Gaussians with full covariances by maximum likelihood. With k = 0, their
/// number is chosen by the Bayesian information criterion.
UNNORM_LAZY GaussianMixtureFit fit_gaussian_mixture(const DataView& X, Index k = 0,
                                                    const GaussianMixtureOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/mixture/fit_impl.hpp"
#endif
