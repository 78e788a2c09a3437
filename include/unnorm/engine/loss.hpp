// The losses. Each is one function of the log-ratios z = ln φ + c − ln pₙ within a term. The engine
// derives gradients, curvature and error bars from that function alone.
#pragma once

#include <cmath>
#include <functional>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/core/logistic_loss.hpp"

namespace unnorm::detail {

/// What a loss knows about a block of kBlockRows terms, besides their log-ratios.
template <Real Scalar>
struct Terms {
  Column<Scalar> weights;      ///< Of each term; 0 for one that is absent.
  bool unit_weights = true;    ///< Whether all are 1, which may allow a faster loop.
  bool is_data = true;         ///< In a batch that is not paired, whether these are data or noise.
  double noise_ratio = 1;      ///< ν.
  double log_noise_ratio = 0;  ///< ln ν.
  /// The next block's points and log-densities, and its number of columns.
  const Scalar* next_points = nullptr;
  const Scalar* next_log_noise = nullptr;
  Index columns = 0;

  /// A loss leaves memory idle, so its loop may call this for each packet of rows.
  void prefetch(Index row) const {
    constexpr Index kRowsInCacheLine = 64 / sizeof(Scalar);
    if (row % kRowsInCacheLine != 0) return;
    simd::prefetch(next_log_noise + row);
    for (Index j = 0; j < columns; ++j) {
      simd::prefetch(next_points + row * columns + j * kRowsInCacheLine);
    }
  }
};

/// Returns Σᵢ weightsᵢ ℓ(z.row(i)) for a convex ℓ, and replaces z by the derivatives of that sum,
/// which the engine calls slopes. In a paired batch z has the row itself and then its K noise
/// points, and ℓ may depend only on their differences. Otherwise z has one column. An absent noise
/// point has z = −∞, and must get the slope 0. Several threads call a loss at once.
template <Real Scalar>
using Loss = std::function<double(const Terms<Scalar>& terms, Block<Scalar>& z)>;

/// Logistic regression between data and noise (Gutmann and Hyvärinen, 2012):
/// ℓ = softplus(ln ν − z) for a row, and softplus(z − ln ν) for a noise point.
template <Real Scalar>
double logistic(const Terms<Scalar>& terms, Block<Scalar>& z) {
  const Scalar sign = terms.is_data ? -1 : 1;
  const auto shift = static_cast<Scalar>(terms.log_noise_ratio);
  if (terms.unit_weights) {
    return logistic_loss(z.data(), sign, shift, z.data(), [&](Index row) { terms.prefetch(row); });
  }
  Column<Scalar> slopes;
  const double loss =
      logistic_loss<Scalar>(sign * (z.col(0).array() - shift), terms.weights, slopes);
  z.col(0) = sign * slopes;
  return loss;
}

/// Logistic regression within each pair (Ceylan and Gutmann, 2018): ℓ = Σₖ softplus(zₖ − z₀) / K.
template <Real Scalar>
double pairwise_logistic(const Terms<Scalar>& terms, Block<Scalar>& z) {
  if (z.cols() == 2 && terms.unit_weights) {
    z.col(1) -= z.col(0);
    const double loss = logistic_loss<Scalar>(&z(0, 1), 1, 0, &z(0, 1), [](Index) {});
    z.col(0) = -z.col(1);
    return loss;
  }
  const Column<Scalar> shares = terms.weights / static_cast<Scalar>(z.cols() - 1);
  const Column<Scalar> at_rows = z.col(0);
  Column<Scalar> slopes;
  double loss = 0;
  z.col(0).setZero();
  for (Index k = 1; k < z.cols(); ++k) {
    loss += logistic_loss<Scalar>(z.col(k).array() - at_rows, shares, slopes);
    z.col(k) = slopes;
    z.col(0).array() -= slopes;
  }
  return loss;
}

/// Picking the row out of its noise points (Ma and Collins, 2018): ℓ = ln Σₖ exp(zₖ − z₀).
template <Real Scalar>
double ranking(const Terms<Scalar>& terms, Block<Scalar>& z) {
  Column<Scalar> losses = z.col(0);
  if (!all_finite(losses)) return kInfinity<>;
  if (z.cols() == 2) return pairwise_logistic(terms, z);
  for (Index k = 0; k < z.cols(); ++k) z.col(k).array() -= losses;
  softmax(z, losses);
  // The row's own slope is its share less 1, which would lose the digits of a small difference.
  z.col(0).setZero();
  for (Index k = 1; k < z.cols(); ++k) {
    z.col(k).array() *= terms.weights;
    z.col(0) -= z.col(k);
  }
  return (terms.weights * losses).template cast<double>().sum();
}

}  // namespace unnorm::detail
