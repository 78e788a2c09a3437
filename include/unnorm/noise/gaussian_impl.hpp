// Gaussian noise through the Cholesky factor L of its covariance: a sample is mean + L z, and the
// log-density is a constant less half the squared norm of L⁻¹ (x − mean).
#pragma once

#include <numbers>

#include "unnorm/core/products.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/whitening.hpp"
#include "unnorm/noise/gaussian.hpp"

namespace unnorm {

template <Real S>
GaussianNoise<S>::GaussianNoise(const DataView& mean, const Eigen::MatrixXd& covariance) {
  const detail::Check check("GaussianNoise");
  mean_ = detail::as_vector(check, "mean", mean);
  check.finite("mean", mean_);
  check.data_to_fit("covariance", covariance, dimension());
  check.that(covariance.rows() == dimension(), "the number of rows of covariance",
             covariance.rows(), dimension());
  for (Index j = 0; j < dimension(); ++j) {
    if (covariance(j, j) > 0) continue;
    check.positive(detail::text("covariance(", j, ", ", j, ")"), covariance(j, j));
  }
  Eigen::VectorXd deviations(dimension());
  Eigen::MatrixXd correlation = covariance;
  bool symmetric = true;
  for (Index j = 0; j < dimension(); ++j) {
    deviations[j] = std::sqrt(covariance(j, j));
    for (Index i = 0; i <= j; ++i) {
      correlation(j, i) = covariance(j, i) / deviations[i] / deviations[j];
      const double mirrored = covariance(i, j) / deviations[i] / deviations[j];
      // The tolerance admits a covariance that was computed in float.
      symmetric = symmetric && std::abs(mirrored - correlation(j, i)) < 1e-6;
    }
  }
  if (!symmetric || !factor(deviations, correlation)) {
    check.refuse("covariance is not symmetric and positive definite, but must be");
  }
}

template <Real S>
GaussianNoise<S> GaussianNoise<S>::fit(const DataView& X, int threads) {
  const detail::Check check("GaussianNoise::fit");
  check.data("X", X, threads);
  const detail::SerialEigen serial;
  const detail::Moments moments = detail::moments(X, threads);
  const detail::Whitening whitening = detail::whitening(moments, 0);
  GaussianNoise noise;
  noise.mean_ = whitening.mean;
  const Eigen::VectorXd deviations = moments.standard_deviations();
  const Eigen::MatrixXd root = deviations.cwiseInverse().asDiagonal() * whitening.backward;
  if (whitening.rank < X.cols() ||
      !noise.factor(deviations, detail::inner_square(root.transpose(), 1))) {
    check.fail(Cause::degenerate_data, "X has rank ", whitening.rank, " after centring (", X.rows(),
               " rows), but must have full rank, ", X.cols(),
               "; drop constant or dependent columns, or reduce X with fit_pca");
  }
  return noise;
}

template <Real S>
Eigen::MatrixXd GaussianNoise<S>::covariance() const {
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(dimension(), dimension());
  for (Index j = 0; j < dimension(); ++j) {
    for (Index k = 0; k <= j; ++k) {
      for (Index i = k; i < dimension(); ++i) result(i, j) += double{root_(i, k)} * root_(j, k);
    }
  }
  return result;
}

template <Real S>
void GaussianNoise<S>::log_density(const Block<S>& x, Column<S>& out, Index rows) const {
  Block<S> centred(kBlockRows, dimension());
  for (Index j = 0; j < dimension(); ++j) {
    // In two parts, so that a float loses no digits to the rounding of the mean.
    const auto high = static_cast<S>(mean_[j]);
    const auto centre = [high, low = static_cast<S>(mean_[j] - high)](auto u) {
      return std::same_as<S, double> ? u - high : simd::rounded(u - high) - low;
    };
    simd::transform_first(rows, &centred(0, j), centre, &x(0, j));
  }
  Block<S> white(kBlockRows, dimension());
  detail::multiply_lower(centred, inverse_root_, white, rows);
  out.setConstant(static_cast<S>(log_peak_));
  const auto add = [](auto sum, auto z) { return sum - S(0.5) * z * z; };
  for (Index j = 0; j < dimension(); ++j) {
    simd::transform_first(rows, out.data(), add, out.data(), &white(0, j));
  }
}

template <Real S>
void GaussianNoise<S>::sample(Random& random, Block<S>& out) const {
  Block<S> white(kBlockRows, dimension());
  random.fill_normal(white);
  detail::multiply_lower(white, root_, out);
  for (Index j = 0; j < dimension(); ++j) {
    out.col(j) = (out.col(j).array().template cast<double>() + mean_[j]).template cast<S>();
  }
}

template <Real S>
bool GaussianNoise<S>::factor(const Eigen::VectorXd& deviations,
                              const Eigen::MatrixXd& correlation) {
  const detail::Cholesky cholesky(correlation);
  if (!cholesky.succeeded()) return false;
  const Eigen::MatrixXd& lower = cholesky.lower();
  root_.resize(dimension(), dimension());
  inverse_root_.resize(dimension(), dimension());
  log_peak_ = 0;
  for (Index j = 0; j < dimension(); ++j) {
    Eigen::VectorXd inverse = Eigen::VectorXd::Zero(dimension());
    inverse[j] = 1;
    cholesky.solve_lower(inverse.data(), j);
    for (Index i = 0; i < dimension(); ++i) {
      root_(i, j) = static_cast<S>(deviations[i] * lower(i, j));
      inverse_root_(i, j) = static_cast<S>(inverse[i] / deviations[j]);
    }
    log_peak_ -= std::log(deviations[j] * lower(j, j) * std::sqrt(2 * std::numbers::pi));
  }
  return true;
}

}  // namespace unnorm
