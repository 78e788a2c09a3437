// A mixture of Gaussians as noise.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/noise/gaussian.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm {

/// Σₖ weightₖ N(meanₖ, covarianceₖ). `fit_gaussian_mixture` finds one for data.
template <Real S = double>
class GaussianMixtureNoise {
 public:
  using Scalar = S;

  /// From a positive weight for each component. The weights are scaled to sum to 1.
  GaussianMixtureNoise(const Eigen::VectorXd& weights, std::vector<GaussianNoise<S>> components)
      : weights_(weights), components_(std::move(components)), chooser_(weights) {
    const detail::Check check("GaussianMixtureNoise");
    check.not_empty("weights", weights);
    check.size("components", std::ssize(components_), size());
    for (Index k = 0; k < size(); ++k) {
      check.positive("a weight", weights[k]);
      check.that(components_[k].dimension() == dimension(), "the dimension of a component",
                 components_[k].dimension(), dimension());
    }
    weights_ /= weights_.sum();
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

  /// The normalised log-density of each sample.
  void log_density(const Block<S>& x, Column<S>& out) const {
    Block<S> shares;
    responsibilities(x, shares, out);
  }

  /// For each sample, the probability of each component, and the log-density.
  void responsibilities(const Block<S>& x, Block<S>& shares, Column<S>& log_densities) const {
    shares.resize(Eigen::NoChange, size());
    for (Index k = 0; k < size(); ++k) {
      components_[k].log_density(x, log_densities);
      shares.col(k).array() = log_densities + static_cast<S>(std::log(weights_[k]));
    }
    softmax(shares, log_densities);
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    const Index d = dimension();
    Matrix<S> white(d, kBlockRows);
    random.fill_normal(white);
    Vector<S> offset(d);
    for (Index i = 0; i < kBlockRows; ++i) {
      const GaussianNoise<S>& component = components_[chooser_.draw(random)];
      offset.setZero();
      for (Index j = 0; j < d; ++j) {
        offset += white(j, i) * component.root().col(j);
        out(i, j) = static_cast<S>(component.mean()[j] + offset[j]);
      }
    }
  }

 private:
  Eigen::VectorXd weights_;
  std::vector<GaussianNoise<S>> components_;
  detail::DiscreteDistribution chooser_;
};

}  // namespace unnorm
