// Logistic regression between two samples, with Gaussian random coefficients for each code.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// The rows of P above those of Q, with an estimate of the log-ratio at each.
struct PooledRows {
  Eigen::MatrixXd x;
  Eigen::VectorXd log_ratio{};
  Indices originals;  ///< The rows that are no copy.
  Index p_rows;
  double p_repeats;
  double q_repeats;
  double prior_logit;  ///< ln of the ratio of the samples' independent rows.

  UNNORM_LAZY PooledRows(const ShuffledSample& p, const ShuffledSample& q)
      : x(p.x.rows() + q.x.rows(), p.x.cols()),
        originals(p.originals),
        p_rows(p.x.rows()),
        p_repeats(p.repeats),
        q_repeats(q.repeats),
        prior_logit(std::log(p.x.rows() / p.repeats * q.repeats / q.x.rows())) {
    x << p.x, q.x;
    for (const Index i : q.originals) originals.push_back(p_rows + i);
  }

  /// The first derivative of row i's log-likelihood, and minus the second, with `term` added to its
  /// log-ratio.
  std::pair<double, double> derivatives(Index i, double term) const {
    const double chance = (1 + std::tanh((prior_logit + log_ratio[i] + term) / 2)) / 2;
    const double weight = 1 / (i < p_rows ? p_repeats : q_repeats);
    return {weight * ((i < p_rows ? 1 : 0) - chance), weight * chance * (1 - chance)};
  }
};

/// For each row of `features`, the χ² of its scores within the codes for each degree of freedom, or
/// 0 if chance explains that. `features` has a column for each row of the pool.
UNNORM_LAZY Eigen::ArrayXd score_test(const PooledRows& pool, const Codes& codes,
                                      const Eigen::MatrixXd& features) {
  Eigen::ArrayXd chi_square = Eigen::ArrayXd::Zero(features.rows());
  Eigen::ArrayXd freedom = chi_square;
  for (const Indices& rows : codes.members) {
    Eigen::ArrayXd score = Eigen::ArrayXd::Zero(features.rows());
    Eigen::ArrayXd variance = score;
    for (const Index i : rows) {
      const auto [slope, curvature] = pool.derivatives(i, 0);
      score += slope * features.col(i).array();
      variance += curvature * features.col(i).array().square();
    }
    // Adding 1 keeps a single surprising row of a rare code from passing the test.
    chi_square += score.square() / (variance + 1);
    freedom += variance / (variance + 1);
  }
  return chi_square.binaryExpr(freedom.max(1), [](double found, double expected) {
    return beyond_chance(found, expected) ? found / expected : 0;
  });
}

/// The βₖ, a column for each code, with which βₖ · features best corrects the pool's log-ratio.
/// They have the prior N(μ, diagonal) with μ ~ N(0, I), so a rare code stays close to μ. Each
/// Newton step eliminates the βₖ to solve for μ, and then updates the variances as MacKay (1992)
/// does.
UNNORM_LAZY Eigen::MatrixXd fit_random_effects(const PooledRows& pool, const Codes& codes,
                                               const Eigen::MatrixXd& features) {
  constexpr int kMostSteps = 30;
  constexpr double kLeastVariance = 1e-6;  // of a coefficient that all codes share
  constexpr double kMostVariance = 100;    // a code with a logit of ±10 is certain already
  const Index size = features.rows();
  Eigen::VectorXd precisions = Eigen::VectorXd::Ones(size);
  Eigen::MatrixXd beta = Eigen::MatrixXd::Zero(size, codes.size());
  std::vector<Eigen::MatrixXd> solved(codes.size());  // βₖ = μ + column 0 − the others · μ
  double longest = kInfinity<>;
  for (int step = 0; step < kMostSteps && longest > 1e-3; ++step) {
    Eigen::MatrixXd total = Eigen::MatrixXd::Zero(size, 1 + size);
    for (Index k = 0; k < codes.size(); ++k) {
      Eigen::MatrixXd system = Eigen::MatrixXd::Zero(size, 1 + size);  // H β + gradient, and H
      for (const Index i : codes.members[k]) {
        const double term = beta.col(k).dot(features.col(i));
        const auto [slope, curvature] = pool.derivatives(i, term);
        system.col(0) += (curvature * term + slope) * features.col(i);
        for (Index j = 0; j < size; ++j)
          system.col(1 + j) += curvature * features(j, i) * features.col(i);
      }
      Eigen::MatrixXd hessian = system.rightCols(size);
      hessian.diagonal() += precisions;
      const Cholesky cholesky(hessian);
      for (Index j = 0; j <= size; ++j) cholesky.solve(&system(0, j));
      total += solved[k] = system;
    }
    Eigen::MatrixXd shared = precisions.asDiagonal() * total.rightCols(size);
    shared.diagonal().array() += 1;
    Eigen::VectorXd mean = precisions.cwiseProduct(total.col(0));
    Cholesky(shared).solve(mean.data());
    longest = 0;
    for (Index k = 0; k < codes.size(); ++k) {
      const Eigen::VectorXd move =
          mean + solved[k].col(0) - solved[k].rightCols(size) * mean - beta.col(k);
      longest = std::max(longest, move.norm());
      beta.col(k) += move / std::max(1.0, move.norm());  // the quadratic holds for about 1 logit
    }
    for (Index j = 0; j < size; ++j) {
      const double freedom = std::max(total(j, 1 + j), kLeastVariance);
      const double variance = (beta.row(j).array() - mean[j]).square().sum() / freedom;
      precisions[j] = 1 / std::clamp(variance, kLeastVariance, kMostVariance);
    }
  }
  return beta;
}

}  // namespace unnorm::detail
