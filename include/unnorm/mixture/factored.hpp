// The factors that a fitted mixture keeps between calls.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "unnorm/mixture/fit.hpp"

namespace unnorm::detail {

/// A mixture as noise, beside the numbers that it was made from.
struct FactoredMixture {
  GaussianMixtureFit source;
  GaussianMixtureNoise<double> noise;

  /// The fit's own, unless the caller has changed the fit since.
  UNNORM_LAZY static std::shared_ptr<const FactoredMixture> of(const GaussianMixtureFit& fit) {
    const auto same = [](const auto& a, const auto& b) {
      return a.rows() == b.rows() && a.cols() == b.cols() &&
             std::memcmp(a.data(), b.data(), sizeof(double) * a.size()) == 0;
    };
    if (const auto& known = fit.factored;
        known && same(known->source.weights, fit.weights) && same(known->source.means, fit.means) &&
        std::ranges::equal(known->source.covariances, fit.covariances, same)) {
      return known;
    }
    // It may throw, and g++ 12 then frees the earlier parts of a nested initialiser twice.
    GaussianMixtureNoise<double> noise = fit.noise();
    return std::make_shared<const FactoredMixture>(
        FactoredMixture{{fit.weights, fit.means, fit.covariances}, std::move(noise)});
  }
};

}  // namespace unnorm::detail
