// The Gaussian mixtures of a neural density: its base, and the noise that follows it in training.
// All of this works on whitened data.
#pragma once

#include <cmath>
#include <initializer_list>
#include <numeric>
#include <utility>

#include "unnorm/mixture/fit.hpp"
#include "unnorm/noise/any_noise.hpp"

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
      std::min(kMostComponents, Z.rows() / (2 * (Z.cols() + 1) * (Z.cols() + 2)));
  for (Index k = 2 * best.weights.size(); k <= affordable; k *= 2) {
    GaussianMixtureFit larger = fit_gaussian_mixture(Z, k, options);
    if (merit(larger) < merit(best) + 0.01) break;
    best = std::move(larger);
  }
  return best;
}

}  // namespace unnorm::detail
