// A mixture of Gaussians as noise.
#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/noise/any_noise.hpp"
#include "unnorm/noise/gaussian.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm {

/// Σₖ weightₖ N(meanₖ, covarianceₖ). `fit_gaussian_mixture` finds one for data.
template <Real S = double>
class GaussianMixtureNoise {
 public:
  using Scalar = S;

  /// From a positive weight for each component. The weights are scaled to sum to 1.
  GaussianMixtureNoise(const Eigen::VectorXd& weights, std::vector<GaussianNoise<S>> components)
      : weights_(weights), components_(std::move(components)) {
    const detail::Check check("GaussianMixtureNoise");
    check.not_empty("weights", weights);
    check.size("components", std::ssize(components_), size());
    for (Index k = 0; k < size(); ++k) {
      check.positive("a weight", weights[k]);
      check.that(components_[k].dimension() == dimension(), "the dimension of a component",
                 components_[k].dimension(), dimension());
    }
    weights_ /= weights_.sum();
    chooser_ = detail::DiscreteDistribution(weights_);
  }

  /// The number of variables.
  Index dimension() const { return components_.front().dimension(); }
  /// The number of components.
  Index size() const { return weights_.size(); }
  /// All of space.
  Support support() const { return components_.front().support(); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return detail::text("Gaussian mixture of ", size()); }
  /// The probability of each component.
  const Eigen::VectorXd& weights() const { return weights_; }
  /// The components.
  const std::vector<GaussianNoise<S>>& components() const { return components_; }

  /// The normalised log-density of each sample, or of at least the first `rows`.
  void log_density(const Block<S>& x, Column<S>& out, Index rows = kBlockRows) const {
    Block<S> shares;
    responsibilities(x, shares, out, rows);
  }

  /// For those samples, the probability of each component, and the log-density.
  void responsibilities(const Block<S>& x, Block<S>& shares, Column<S>& log_densities,
                        Index rows = kBlockRows) const {
    shares.resize(Eigen::NoChange, size());
    for (Index k = 0; k < size(); ++k) {
      components_[k].log_density(x, log_densities, rows);
      const auto weigh = [by = static_cast<S>(std::log(weights_[k]))](auto u) { return u + by; };
      simd::transform_first(rows, &shares(0, k), weigh, log_densities.data());
    }
    softmax(shares, log_densities, rows);
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    if (size() == 1) return components_[0].sample(random, out);
    std::vector<Index> ends(components_.size() + 1);
    std::array<Index, kBlockRows> chosen;
    for (Index& k : chosen) ++ends[(k = chooser_.draw(random)) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::array<Index, kBlockRows> rows;  // by component
    for (Index i = 0; i < kBlockRows; ++i) rows[ends[chosen[i]]++] = i;

    // Each component takes the next run of white rows. Its last packet may reach a further column.
    const Index d = dimension();
    Block<S> white(kBlockRows, d + 1);
    random.fill_normal(white);
    Block<S> offsets(kBlockRows, d);
    for (Index k = 0, first = 0; k < size(); first = ends[k++]) {
      if (first == ends[k]) continue;
      const GaussianNoise<S>& component = components_[k];
      detail::multiply_columns<S>(&white(first, 0), d, {component.root().data(), 1, d},
                                  offsets.data(), d, ends[k] - first);
      for (Index j = 0; j < d; ++j) {
        const double mean = component.mean()[j];
        for (Index i = first; i < ends[k]; ++i) {
          out(rows[i], j) = static_cast<S>(mean + offsets(i - first, j));
        }
      }
    }
  }

 private:
  template <class>
  friend struct detail::Fields;
  GaussianMixtureNoise() = default;

  Eigen::VectorXd weights_;
  std::vector<GaussianNoise<S>> components_;
  detail::DiscreteDistribution chooser_;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, GaussianMixtureNoise)

}  // namespace unnorm
