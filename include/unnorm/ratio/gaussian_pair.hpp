// A Gaussian for each of two samples, made as alike as cross-validation allows. Left alone, their
// ratio would carry the sampling error of every entry of two covariances (Friedman, 1989).
#pragma once

#include <Eigen/Cholesky>
#include <array>
#include <cmath>
#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/ratio/folds.hpp"

namespace unnorm::detail {

/// The parameters of a Gaussian.
struct MeanAndCovariance {
  Eigen::VectorXd mean{};
  Eigen::MatrixXd covariance{};
};

/// ln det of a factored matrix.
inline double log_determinant(const Eigen::LLT<Eigen::MatrixXd>& cholesky) {
  double sum = 0;
  for (Index j = 0; j < cholesky.cols(); ++j) sum += 2 * std::log(cholesky.matrixLLT()(j, j));
  return sum;
}

/// Finds the two Gaussians.
class GaussianPair {
 public:
  using Pair = std::array<MeanAndCovariance, 2>;

  /// The samples have their rows in random order. `floor` is added to every variance. Each row of
  /// the second has the evidence of 1 / `repeats` independent ones.
  UNNORM_LAZY GaussianPair(const std::array<Eigen::MatrixXd, 2>& samples,
                           const Eigen::VectorXd& floor, double repeats, int threads)
      : repeats_(repeats), threads_(threads) {
    for (int side = 0; side < 2; ++side) {
      std::vector<Moments> parts;
      for (Index f = 0; f < kFolds; ++f) {
        const Fold fold(samples[side].rows(), f);
        parts.push_back(moments(samples[side].middleRows(fold.first, fold.size), threads));
        held_out_[f][side] = Statistics(parts.back(), floor);
      }
      for (Index f = 0; f <= kFolds; ++f) {
        Moments others;
        for (Index g = 0; g < kFolds; ++g) {
          if (g != f) others.merge(parts[g]);
        }
        training_[f][side] = Statistics(others, floor);
      }
    }
  }

  /// Chooses one kind of shrinkage after another, and applies them to the moments of all rows.
  UNNORM_LAZY Pair fit() const {
    constexpr std::array kLevels{0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0};
    Shrinkage best{};
    double least = held_out_loss(best);
    for (double Shrinkage::*kind : {&Shrinkage::correlations, &Shrinkage::independence,
                                    &Shrinkage::variances, &Shrinkage::means}) {
      Shrinkage trial = best;
      for (const double level : kLevels) {
        trial.*kind = level;
        const double loss = held_out_loss(trial);
        if (loss > least) break;
        least = loss;
        best = trial;
      }
    }
    return shrink(training_[kFolds], best);
  }

 private:
  /// How far each part of a Gaussian moves, from 0 to 1.
  struct Shrinkage {
    double means = 0;         // to the common mean
    double variances = 0;     // to the common variances
    double correlations = 0;  // to the common correlations
    double independence = 0;  // the correlations to 0
  };

  struct Statistics {
    double count = 0;
    Eigen::VectorXd mean;
    Eigen::VectorXd variances;
    Eigen::MatrixXd covariance;

    Statistics() = default;
    Statistics(const Moments& moments, const Eigen::VectorXd& floor)
        : count(static_cast<double>(moments.count)),
          mean(moments.mean),
          covariance(moments.covariance()) {
      covariance.diagonal() += floor;
      variances = covariance.diagonal().cwiseMax(std::numeric_limits<double>::min());
    }
  };
  using Sides = std::array<Statistics, 2>;

  UNNORM_LAZY static Pair shrink(const Sides& sides, const Shrinkage& by) {
    Pair pair;
    for (int side = 0; side < 2; ++side) {
      const Statistics& own = sides[side];
      const Statistics& other = sides[1 - side];
      const double share = other.count / (own.count + other.count);
      const auto mix = [&](double ours, double theirs, double level) {
        return (1 - level * share) * ours + level * share * theirs;
      };
      const Index d = own.mean.size();
      pair[side] = {Eigen::VectorXd(d), Eigen::MatrixXd(d, d)};
      Eigen::VectorXd ours(d);  // these turn each covariance into one with the new variances
      Eigen::VectorXd theirs(d);
      for (Index j = 0; j < d; ++j) {
        pair[side].mean[j] = mix(own.mean[j], other.mean[j], by.means);
        const double variance = mix(own.variances[j], other.variances[j], by.variances);
        ours[j] = std::sqrt(variance) / std::sqrt(own.variances[j]);
        theirs[j] = std::sqrt(variance) / std::sqrt(other.variances[j]);
        pair[side].covariance(j, j) = variance;
        for (Index i = 0; i < j; ++i) {
          pair[side].covariance(i, j) = pair[side].covariance(j, i) =
              (1 - by.independence) * mix(own.covariance(i, j) * ours[i] * ours[j],
                                          other.covariance(i, j) * theirs[i] * theirs[j],
                                          by.correlations);
        }
      }
    }
    return pair;
  }

  /// −2 ln L of each fold under the Gaussians of the others, from its moments alone.
  UNNORM_LAZY double held_out_loss(const Shrinkage& by) const {
    const auto add_fold = [&](Index f, int, Totals& total) {
      const Pair pair = shrink(training_[f], by);
      for (int side = 0; side < 2; ++side) {
        const Statistics& held = held_out_[f][side];
        const Eigen::LLT<Eigen::MatrixXd> cholesky(pair[side].covariance);
        if (cholesky.info() != Eigen::Success) {
          total[0] = kInfinity<>;
          return;
        }
        const Eigen::VectorXd gap = held.mean - pair[side].mean;
        Eigen::MatrixXd scatter = (held.count - 1) * held.covariance;
        for (Index j = 0; j < gap.size(); ++j) scatter.col(j) += held.count * gap[j] * gap;
        cholesky.solveInPlace(scatter);
        total[0] += (held.count * log_determinant(cholesky) + std::abs(scatter.trace())) /
                    (side == 0 ? 1 : repeats_);
      }
    };
    const double loss = parallel_sum(kFolds, 1, threads_, add_fold)[0];
    return is_finite(loss) ? loss : kInfinity<>;
  }

  std::array<Sides, kFolds> held_out_;
  std::array<Sides, kFolds + 1> training_;  // the last has all rows
  double repeats_;
  int threads_;
};

}  // namespace unnorm::detail
