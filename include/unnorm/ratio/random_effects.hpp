// Logistic regression between two samples, with Gaussian random coefficients for each code.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "unnorm/core/parallel.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// The rows of P above those of Q, with an estimate of the log-ratio at each.
struct PooledRows {
  Eigen::MatrixXd x;
  Eigen::VectorXd log_ratio;
  Eigen::VectorXd from_p;   ///< 1 for a row of P, and 0 for one of Q.
  Eigen::VectorXd weights;  ///< The evidence of each row, which is under 1 if rows are copied.
  Indices folds;            ///< The fold of each row.
  Indices originals;        ///< The rows that are no copy.
  double prior_logit;       ///< ln of the ratio of the samples' total weights.

  UNNORM_LAZY PooledRows(const ShuffledSample& p, const ShuffledSample& q)
      : x(p.x.rows() + q.x.rows(), p.x.cols()),
        log_ratio(Eigen::VectorXd::Zero(x.rows())),
        from_p(log_ratio),
        weights(Eigen::VectorXd::Constant(x.rows(), 1 / q.repeats)),
        prior_logit(std::log(p.x.rows() / p.repeats * q.repeats / q.x.rows())) {
    x << p.x, q.x;
    from_p.head(p.x.rows()).setOnes();
    weights.head(p.x.rows()).setConstant(1 / p.repeats);
    for (const ShuffledSample* side : {&p, &q}) {
      for (const Index i : side->originals) originals.push_back(std::ssize(folds) + i);
      for (Index f = 0; f < kFolds; ++f) folds.insert(folds.end(), Fold(side->x.rows(), f).size, f);
    }
  }
};

/// Corrects the pool's log-ratio by βₖ · features for a row of code k, with βₖ ~ N(μ, diagonal).
/// Its arguments must outlive it.
class RandomEffects {
 public:
  UNNORM_LAZY RandomEffects(const PooledRows& pool, const Codes& codes)
      : pool_(pool), codes_(codes), chances_(pool.x.rows()) {
    for (Index i = 0; i < chances_.size(); ++i) chances_[i] = chance(i, 0);
  }

  /// A moment estimate of a coefficient's variance over the codes, from the score of each code. It
  /// is 0 unless the scores are beyond chance.
  UNNORM_LAZY double variance_between_codes(const Eigen::VectorXd& feature) const {
    double chi_square = 0;
    double freedom = 0;
    double information = 0;
    for (const Indices& rows : codes_.members) {
      double score = 0;
      double variance = 0;
      for (const Index i : rows) {
        score += pool_.weights[i] * (pool_.from_p[i] - chances_[i]) * feature[i];
        variance += pool_.weights[i] * chances_[i] * (1 - chances_[i]) * feature[i] * feature[i];
      }
      // Adding 1 keeps a single surprising row of a rare code from passing the test.
      chi_square += score * score / (variance + 1);
      freedom += variance / (variance + 1);
      information += variance * variance / (variance + 1);
    }
    if (!(information > 0 && beyond_chance(chi_square, std::max(freedom, 1.0)))) return 0;
    return std::min((chi_square - freedom) / information, kMostVariance);
  }

  /// The coefficients, a column for each code, under the multiple of `variances` that held-out rows
  /// prefer. They are empty if those rows show no gain. `features` has a column for each row.
  UNNORM_LAZY Eigen::MatrixXd cross_validated_fit(const Eigen::MatrixXd& features,
                                                  const Eigen::VectorXd& variances,
                                                  int threads) const {
    // The scores are linear in an effect and the likelihood is not, so they understate large ones.
    constexpr std::array kMultiples{1.0 / 16, 0.25, 1.0, 4.0, 16.0};
    constexpr double kLeastEvidence = 4;  // nats, which chance gains with a probability under e⁻⁴
    const auto add_fold = [&](Index fold, int, Totals& gains) {
      for (Index m = 0; m < gains.size(); ++m) {
        const Eigen::MatrixXd beta = fit(features, kMultiples[m] * variances, fold);
        for (Index i = 0; i < features.cols(); ++i) {
          if (pool_.folds[i] != fold) continue;
          gains[m] += loss(i, 0) - loss(i, beta.col(codes_.of_row[i]).dot(features.col(i)));
        }
      }
    };
    Index best = 0;
    const double gain = parallel_sum(kFolds, kMultiples.size(), threads, add_fold).maxCoeff(&best);
    if (!(gain > kLeastEvidence)) return {};
    return fit(features, kMultiples[best] * variances, kFolds);
  }

 private:
  static constexpr double kMostVariance = 100;  // a code with a logit of ±10 is certain already

  double logit(Index i, double term) const { return pool_.prior_logit + pool_.log_ratio[i] + term; }
  double chance(Index i, double term) const { return (1 + std::tanh(logit(i, term) / 2)) / 2; }

  double loss(Index i, double term) const {
    const double wrong = (1 - 2 * pool_.from_p[i]) * logit(i, term);
    return pool_.weights[i] * (std::max(wrong, 0.0) + std::log1p(std::exp(-std::abs(wrong))));
  }

  /// The posterior mode from the rows outside a fold, by Newton's method, with μ ~ N(0, I). Each
  /// step eliminates the βₖ to solve for μ, so its cost is linear in the number of codes.
  UNNORM_LAZY Eigen::MatrixXd fit(const Eigen::MatrixXd& features, const Eigen::VectorXd& variances,
                                  Index fold) const {
    constexpr int kMostSteps = 30;
    const Index size = features.rows();
    const Eigen::MatrixXd precision = variances.cwiseInverse().asDiagonal();
    Eigen::MatrixXd beta = Eigen::MatrixXd::Zero(size, codes_.size());
    std::vector<Eigen::MatrixXd> solved(codes_.size());  // βₖ = μ + column 0 − the others · μ
    double longest = kInfinity<>;
    for (int step = 0; step < kMostSteps && longest > 1e-3; ++step) {
      Eigen::MatrixXd shared = Eigen::MatrixXd::Zero(size, 1 + size);
      for (Index k = 0; k < codes_.size(); ++k) {
        Eigen::MatrixXd system = Eigen::MatrixXd::Zero(size, 1 + size);  // H β + gradient, and H
        for (const Index i : codes_.members[k]) {
          if (pool_.folds[i] == fold) continue;
          const double term = beta.col(k).dot(features.col(i));
          const double p = chance(i, term);
          const double curvature = pool_.weights[i] * p * (1 - p);
          const double slope = pool_.weights[i] * (pool_.from_p[i] - p);
          system.col(0) += (curvature * term + slope) * features.col(i);
          for (Index j = 0; j < size; ++j) {
            system.col(1 + j) += curvature * features(j, i) * features.col(i);
          }
        }
        solved[k] = Eigen::MatrixXd(system.rightCols(size) + precision).llt().solve(system);
        shared += precision * solved[k];
      }
      shared.rightCols(size).diagonal().array() += 1;
      const Eigen::VectorXd mean =
          Eigen::MatrixXd(shared.rightCols(size)).llt().solve(shared.col(0));
      longest = 0;
      for (Index k = 0; k < codes_.size(); ++k) {
        const Eigen::VectorXd move =
            mean + solved[k].col(0) - solved[k].rightCols(size) * mean - beta.col(k);
        longest = std::max(longest, move.norm());
        beta.col(k) += move / std::max(1.0, move.norm());  // the quadratic holds for about 1 logit
      }
    }
    return beta;
  }

  const PooledRows& pool_;
  const Codes& codes_;
  Eigen::VectorXd chances_;  // that each row is of P, before the correction
};

}  // namespace unnorm::detail
