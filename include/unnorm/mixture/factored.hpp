// The factors that a fitted mixture keeps between calls.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "unnorm/noise/gaussian_mixture.hpp"

namespace unnorm::detail {

/// A mixture as noise, beside the numbers that it was made from.
struct FactoredMixture {
  Eigen::VectorXd weights;
  Eigen::MatrixXd means;
  std::vector<Eigen::MatrixXd> covariances;
  GaussianMixtureNoise<double> noise;

  /// A GaussianMixtureFit's own, unless the caller has changed the fit since.
  template <class Fit>
  static std::shared_ptr<const FactoredMixture> of(const Fit& fit) {
    const auto same = [](const auto& a, const auto& b) {
      return a.rows() == b.rows() && a.cols() == b.cols() &&
             std::memcmp(a.data(), b.data(), sizeof(double) * a.size()) == 0;
    };
    if (const auto& known = fit.factored;
        known && same(known->weights, fit.weights) && same(known->means, fit.means) &&
        std::ranges::equal(known->covariances, fit.covariances, same)) {
      return known;
    }
    // It may throw, and g++ 12 then frees the earlier parts of an initialiser twice.
    GaussianMixtureNoise<double> noise = fit.noise();
    return std::make_shared<const FactoredMixture>(
        FactoredMixture{fit.weights, fit.means, fit.covariances, std::move(noise)});
  }
};

}  // namespace unnorm::detail
