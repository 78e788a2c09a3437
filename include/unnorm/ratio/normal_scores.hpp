// No rising function of a column changes mutual information, but some make it easier to find.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/ratio/gaussian_pair.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::detail {

/// The normal quantiles of the ranks of so many rows, and of the half ranks that ties share.
class NormalScores {
 public:
  explicit NormalScores(Index rows) : by_twice_rank_(Eigen::VectorXd::Zero(2 * rows)) {
    for (Index k = 1; k < rows; ++k) {
      by_twice_rank_[k] = normal_quantile(static_cast<double>(k) / static_cast<double>(2 * rows));
      by_twice_rank_[2 * rows - k] = -by_twice_rank_[k];
    }
  }

  /// Replaces the values of column j by their scores.
  void apply(Eigen::MatrixXd& x, Index j) const {
    std::vector<double> sorted(x.col(j).begin(), x.col(j).end());
    std::sort(sorted.begin(), sorted.end());
    for (double& value : x.col(j)) {
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
      value = by_twice_rank_[(first - sorted.begin()) + (last - sorted.begin())];
    }
  }

 private:
  Eigen::VectorXd by_twice_rank_;
};

/// Whether a column's kurtosis is well above a Gaussian's 3.
UNNORM_LAZY bool has_heavy_tails(const Eigen::MatrixXd& x, Index j) {
  constexpr double kHeavy = 8;
  const Moments found = moments(x.col(j), 1);
  const double deviation = found.standard_deviations()[0];
  return deviation > 0 &&
         ((x.col(j).array() - found.mean[0]) / deviation).square().square().mean() > kHeavy;
}

/// The normal scores of every column.
UNNORM_LAZY Eigen::MatrixXd normal_scores(Eigen::MatrixXd x) {
  const NormalScores scores(x.rows());
  for (Index j = 0; j < x.cols(); ++j) scores.apply(x, j);
  return x;
}

/// Every column at 0 ± 1, after normal scores if its tails are heavy.
UNNORM_LAZY Eigen::MatrixXd standardized(Eigen::MatrixXd x) {
  std::optional<NormalScores> scores;
  for (Index j = 0; j < x.cols(); ++j) {
    if (has_heavy_tails(x, j)) (scores ? *scores : scores.emplace(x.rows())).apply(x, j);
    const Moments found = moments(x.col(j), 1);
    const double deviation = found.standard_deviations()[0];
    x.col(j) = (x.col(j).array() - found.mean[0]) / (deviation > 0 ? deviation : 1);
  }
  return x;
}

/// The information between the first `left` columns and the others, were they Gaussian.
UNNORM_LAZY double gaussian_information(const Eigen::MatrixXd& x, Index left) {
  Eigen::MatrixXd correlation = moments(x, 1).correlation();
  correlation.diagonal().array() += 1e-9;  // for constant and dependent columns
  const auto volume = [&](Index first, Index count) {
    return log_determinant(Eigen::MatrixXd(correlation.block(first, first, count, count)).llt());
  };
  return (volume(0, left) + volume(left, x.cols() - left) - volume(0, x.cols())) / 2;
}

/// Gives normal scores to columns with heavy tails, and to all if that makes the dependence between
/// the first `left` and the others more linear. The rows are in random order.
UNNORM_LAZY void straighten(Eigen::MatrixXd& x, Index left, int threads) {
  constexpr Index kEnoughRows = 5000;
  const NormalScores scores(x.rows());
  parallel_for(x.cols(), threads, [&](Index j, int) {
    if (has_heavy_tails(x, j)) scores.apply(x, j);
  });
  Eigen::MatrixXd trial = x.topRows(std::min(x.rows(), kEnoughRows));
  const double to_beat = 1.01 * gaussian_information(trial, left) + 0.01;
  const NormalScores trial_scores(trial.rows());
  for (Index j = 0; j < trial.cols(); ++j) trial_scores.apply(trial, j);
  if (gaussian_information(trial, left) > to_beat) {
    parallel_for(x.cols(), threads, [&](Index j, int) { scores.apply(x, j); });
  }
}

}  // namespace unnorm::detail
