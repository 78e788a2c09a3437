// A Gaussian for each of two samples, made as alike as cross-validation allows. Left alone, their
// ratio would carry the sampling error of every entry of two covariances (Friedman, 1989).
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// The parameters of a Gaussian, and the number of rows that they come from.
struct MeanAndCovariance {
  Eigen::VectorXd mean{};
  Eigen::MatrixXd covariance{};
  double count = 0;
};

/// Those of P and of Q.
using GaussianPair = std::array<MeanAndCovariance, 2>;

/// How far each part of a Gaussian moves, from 0 to 1.
struct Shrinkage {
  double means = 0;         ///< To the common mean.
  double variances = 0;     ///< To the common variances.
  double correlations = 0;  ///< To the common correlations.
  double independence = 0;  ///< The correlations to 0.

  /// The Gaussian of one side, moved toward the other.
  UNNORM_LAZY MeanAndCovariance apply(const GaussianPair& pair, int side) const {
    const MeanAndCovariance& own = pair[side];
    const MeanAndCovariance& other = pair[1 - side];
    const double share = other.count / (own.count + other.count);
    const auto mix = [&](const auto& ours, const auto& theirs, double level) {
      return ((1 - level * share) * ours + level * share * theirs).eval();
    };
    const auto diagonal = [](const MeanAndCovariance& of) -> Eigen::VectorXd {
      return of.covariance.diagonal().cwiseMax(std::numeric_limits<double>::min());
    };
    const Eigen::VectorXd mixed = mix(diagonal(own), diagonal(other), variances);
    const auto rescaled = [&](const MeanAndCovariance& of) -> Eigen::MatrixXd {
      const Eigen::VectorXd factors = mixed.cwiseSqrt().cwiseQuotient(diagonal(of).cwiseSqrt());
      return factors.asDiagonal() * of.covariance * factors.asDiagonal();
    };
    MeanAndCovariance result{
        mix(own.mean, other.mean, means),
        (1 - independence) * mix(rescaled(own), rescaled(other), correlations)};
    result.covariance.diagonal() = mixed;
    return result;
  }
};

/// −2 ln L of some rows under a Gaussian, up to a constant, from their moments alone.
UNNORM_LAZY double gaussian_deviance(const MeanAndCovariance& model,
                                     const MeanAndCovariance& rows) {
  const Cholesky cholesky(model.covariance);
  if (!cholesky.succeeded()) return kInfinity<>;
  const Eigen::MatrixXd whiten = cholesky.inverse_lower();
  const double trace = inner_square(whiten, 1).cwiseProduct(rows.covariance).sum();
  const double distance = (whiten * (rows.mean - model.mean)).squaredNorm();
  const double sum =
      rows.count * (cholesky.log_determinant() + distance) + (rows.count - 1) * std::abs(trace);
  return is_finite(sum) ? sum : kInfinity<>;
}

/// Chooses one kind of shrinkage after another by the deviance of held-out folds. The samples have
/// their rows in random order. `floor` is added to every variance. Each row of the second sample
/// has the evidence of 1 / `repeats` independent ones.
UNNORM_LAZY GaussianPair fit_gaussian_pair(const std::array<Eigen::MatrixXd, 2>& samples,
                                           const Eigen::VectorXd& floor, double repeats,
                                           int threads) {
  const auto floored = [&](const Moments& found) {
    MeanAndCovariance gaussian{found.mean, found.covariance(), static_cast<double>(found.count)};
    gaussian.covariance.diagonal() += floor;
    return gaussian;
  };
  std::array<GaussianPair, kFolds> held_out;
  std::array<GaussianPair, kFolds + 1> training;  // the last has all rows
  for (int side = 0; side < 2; ++side) {
    std::array<Moments, kFolds + 1> others;
    for (Index f = 0; f < kFolds; ++f) {
      const Fold fold(samples[side].rows(), f);
      const Moments part = moments(samples[side].middleRows(fold.first, fold.size), threads);
      held_out[f][side] = floored(part);
      for (Index g = 0; g <= kFolds; ++g) {
        if (g != f) others[g].merge(part);
      }
    }
    for (Index f = 0; f <= kFolds; ++f) training[f][side] = floored(others[f]);
  }
  const auto loss = [&](const Shrinkage& by) {
    return parallel_sum(kFolds, 1, threads, [&](Index f, int, Totals& total) {
      total[0] += gaussian_deviance(by.apply(training[f], 0), held_out[f][0]) +
                  gaussian_deviance(by.apply(training[f], 1), held_out[f][1]) / repeats;
    })[0];
  };
  Shrinkage best;
  double least = loss(best);
  for (double Shrinkage::*kind : {&Shrinkage::correlations, &Shrinkage::independence,
                                  &Shrinkage::variances, &Shrinkage::means}) {
    Shrinkage trial = best;
    for (const double level : {0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0}) {
      trial.*kind = level;
      const double found = loss(trial);
      if (found > least) break;
      least = found;
      best = trial;
    }
  }
  return {best.apply(training[kFolds], 0), best.apply(training[kFolds], 1)};
}

}  // namespace unnorm::detail
