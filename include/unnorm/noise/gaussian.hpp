// Multivariate Gaussian noise.
#pragma once

#include <string>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// A Gaussian with a full covariance matrix.
template <Real S = double>
class GaussianNoise {
 public:
  using Scalar = S;

  /// From a mean vector and a symmetric, positive definite covariance.
  GaussianNoise(const DataView& mean, const Eigen::MatrixXd& covariance);

  /// The Gaussian with the mean and covariance of X, which must have full rank.
  static GaussianNoise fit(const DataView& X, int threads = 0);

  /// The number of variables.
  Index dimension() const { return mean_.size(); }
  /// All of space.
  Support support() const { return ProductSet(dimension(), Domain::reals()); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "Gaussian"; }
  /// The mean.
  const Eigen::VectorXd& mean() const { return mean_; }
  /// The covariance.
  Eigen::MatrixXd covariance() const;

  /// The lower triangular L with L Lᵀ = covariance.
  const Matrix<S>& root() const { return root_; }
  /// L⁻¹, which whitens.
  const Matrix<S>& inverse_root() const { return inverse_root_; }

  /// The normalised log-density of each sample, or of at least the first `rows`.
  void log_density(const Block<S>& x, Column<S>& out, Index rows = kBlockRows) const;

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const;

 private:
  template <class>
  friend struct detail::Fields;

  GaussianNoise() = default;

  /// Sets the roots, unless the correlation is not positive definite. The Cholesky factor is
  /// unique, so a change of the data's units changes the samples in the same way.
  bool factor(const Eigen::VectorXd& deviations, const Eigen::MatrixXd& correlation);

  Eigen::VectorXd mean_;
  Matrix<S> root_;
  Matrix<S> inverse_root_;
  double log_peak_ = 0;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, GaussianNoise)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/noise/gaussian_impl.hpp"
#endif
