// The Gaussian mixtures of a neural density: its base, and the noise that follows it in training.
// All of this works on whitened data.
#pragma once

#include <cmath>
#include <initializer_list>
#include <numeric>
#include <utility>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/mixture/fit.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// The mixture, with shares of its mass moved to Gaussians about the origin: the first as wide as
/// the data, and each of the others wider than the last.
template <Real Scalar>
GaussianMixtureNoise<Scalar> widened(GaussianMixtureFit mixture,
                                     std::initializer_list<double> shares) {
  const Index d = mixture.means.cols();
  mixture.weights *= 1 - std::accumulate(shares.begin(), shares.end(), 0.0);
  double variance = 1;
  for (const double share : shares) {
    const Index k = mixture.weights.size();
    mixture.weights.conservativeResize(k + 1);
    mixture.weights[k] = share;
    mixture.means.conservativeResize(k + 1, Eigen::NoChange);
    mixture.means.row(k).setZero();
    mixture.covariances.emplace_back(variance * Eigen::MatrixXd::Identity(d, d));
    // In many dimensions, Gaussians of very different widths no longer overlap.
    variance *= 1 + 4 / std::sqrt(static_cast<double>(d));
  }
  return mixture.noise<Scalar>();
}

/// The mixture as a base. Its thin wide tail keeps an outlier's log-density moderate.
template <Real Scalar>
GaussianMixtureNoise<Scalar> as_base(const GaussianMixtureFit& mixture) {
  return widened<Scalar>(mixture, {0.001, 0.001});
}

/// The mixture as noise. The network is free wherever no noise falls, so this reaches further than
/// any base: by then the base is too small for the network to raise.
template <Real Scalar>
GaussianMixtureNoise<Scalar> as_noise(const GaussianMixtureFit& mixture) {
  return widened<Scalar>(mixture, {0.3, 0.07, 0.03});
}

/// The mixture for the rows Z that BIC chooses, made larger while the held-out rows gain by it.
UNNORM_LAZY GaussianMixtureFit fit_data_mixture(const Eigen::MatrixXd& Z,
                                                const Eigen::MatrixXd& held_out,
                                                const GaussianMixtureOptions& options) {
  constexpr Index kMostComponents = 256;
  const auto merit = [&](const GaussianMixtureFit& mixture) {
    return log_density(as_base<double>(mixture), held_out, options.threads).mean();
  };
  GaussianMixtureFit best = fit_gaussian_mixture(Z, 0, options);
  const Index affordable =
      std::min(kMostComponents, Z.rows() / (4 * (Z.cols() + 1) * (Z.cols() + 2)));
  for (Index k = 2 * best.weights.size(); k <= affordable; k *= 2) {
    GaussianMixtureFit larger = fit_gaussian_mixture(Z, k, options);
    if (merit(larger) < merit(best) + 0.01) break;
    best = std::move(larger);
  }
  return best;
}

/// Noise points, with the weights that make them a sample of a model.
struct ImportanceSample {
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;   ///< φ / (Z pₙ), with a mean of 1.
  double log_partition = 0;  ///< ln Z.

  template <Real Scalar>
  ImportanceSample(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                   const AnyNoise<Scalar>& noise, Index count, std::uint64_t seed, int threads)
      : points(sample(noise, count, seed, threads).template cast<double>()) {
    weights =
        (log_density(model, parameters, points, threads) - log_density(noise, points, threads))
            .template cast<double>();
    log_partition = log_sum_exp(weights) - std::log(static_cast<double>(count));
    for (double& weight : weights) weight = std::exp(weight - log_partition);
  }

  /// How many points drawn from the model itself would be as good.
  UNNORM_LAZY double effective_size() const {
    return std::pow(weights.sum(), 2) / weights.squaredNorm();
  }

  /// The standard error of `log_partition`.
  UNNORM_LAZY double error() const {
    return std::sqrt(std::max(0.0, 1 / effective_size() - 1 / static_cast<double>(weights.size())));
  }
};

/// A mixture fitted to the model that `drawn` stands for, with up to `wanted` components.
UNNORM_LAZY GaussianMixtureFit refit_mixture(const ImportanceSample& drawn, Index wanted,
                                             std::uint64_t seed, int threads) {
  const Index d = drawn.points.cols();
  const auto affordable = static_cast<Index>(drawn.effective_size()) / (5 * (d + 1) * (d + 2));
  return fit_gaussian_mixture(drawn.points, std::clamp<Index>(affordable, 1, wanted),
                              {.seed = seed,
                               .threads = threads,
                               .max_iterations = 30,
                               .tolerance = 1e-4,
                               .starts = 1,
                               .weights = drawn.weights});
}

}  // namespace unnorm::detail
