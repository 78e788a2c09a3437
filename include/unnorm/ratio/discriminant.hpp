// The information between a label and numeric columns w, E ln p(label | w)/p(label), with the
// posterior from Gaussian discriminant analysis.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/ratio/neighbor_information.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// ln p(label | w)/p(label), from ln p(w | label) + any constant. A share of the prior is mixed in,
/// so that one outlier costs no more than ln kMostQueries.
UNNORM_LAZY double posterior_gain(const Eigen::VectorXd& log_likelihoods,
                                  const Eigen::VectorXd& log_priors, Index label) {
  const Eigen::ArrayXd joint = log_likelihoods + log_priors;
  const double peak = joint.maxCoeff();
  const double evidence = peak + std::log((joint - peak).max(-100).exp().sum());
  return std::log(std::lerp(std::exp(log_likelihoods[label] - evidence), 1.0, 1.0 / kMostQueries));
}

/// Discriminant analysis: a Gaussian for each label, shrunk toward the pooled one.
class Discriminant {
 public:
  /// Fits the rows outside [first, last). The columns of w have a scale of about 1.
  UNNORM_LAZY Discriminant(const Codes& labels, const Eigen::MatrixXd& w, double repeats,
                           Index first = 0, Index last = 0)
      : labels_(labels), members_(labels.members), z_(w.transpose()) {
    const Index d = w.cols();
    means_.setZero(d, labels.size());
    counts_.setZero(labels.size());
    Eigen::MatrixXd residuals = Eigen::MatrixXd::Zero(d, w.rows());
    for (Index k = 0; k < labels.size(); ++k) {
      std::erase_if(members_[k], [&](Index i) { return first <= i && i < last; });
      counts_[k] = static_cast<double>(members_[k].size());
      for (const Index i : members_[k]) means_.col(k) += z_.col(i) / counts_[k];
      for (const Index i : members_[k]) residuals.col(i) = z_.col(i) - means_.col(k);
    }
    const auto present = static_cast<double>((counts_.array() > 0).count());
    Eigen::MatrixXd pooled = residuals * residuals.transpose();
    pooled /= std::max(1.0, counts_.sum() - repeats * present);
    pooled.diagonal().array() += 1e-12 * (1 + pooled.diagonal().array());  // for dependent columns
    const Eigen::MatrixXd whiten = Cholesky(pooled).inverse_lower();
    const Eigen::VectorXd centre = means_ * counts_ / counts_.sum();
    z_ = whiten * (z_.colwise() - centre);
    means_ = whiten * (means_.colwise() - centre);
    // Empirical Bayes: each coordinate of a mean keeps the share of its variance that is not noise.
    const Eigen::ArrayXd signal =
        ((means_.cwiseAbs2() * counts_).array() - repeats * (present - 1)).max(0) / counts_.sum();
    for (Index k = 0; k < labels.size(); ++k) {
      means_.col(k).array() *= signal * counts_[k] / (signal * counts_[k] + repeats);
    }
  }

  /// All rows, in coordinates in which the pooled covariance is I.
  UNNORM_LAZY Eigen::MatrixXd whitened() const { return z_.transpose(); }

  /// The mean posterior gain of the rows in [first, last) whose label was fitted. Each label's
  /// covariance is pooled with `prior_rows` rows of the common one, or is the common one for ∞.
  UNNORM_LAZY double gain(Index first, Index last, double prior_rows) const {
    Eigen::MatrixXd log_likelihoods(labels_.size(), last - first);
    for (Index k = 0; k < labels_.size(); ++k) {
      Eigen::MatrixXd gaps = z_.middleCols(first, last - first).colwise() - means_.col(k);
      double volume = 0;
      if (is_finite(prior_rows)) {
        const Eigen::MatrixXd own = columns_of(z_, members_[k]).colwise() - means_.col(k);
        Eigen::MatrixXd scatter = own * own.transpose();
        scatter.diagonal().array() += prior_rows;
        const Cholesky cholesky(scatter / (counts_[k] + prior_rows));
        gaps = cholesky.inverse_lower() * gaps;
        volume = cholesky.log_determinant();
      }
      log_likelihoods.row(k) = -(gaps.colwise().squaredNorm().array() + volume) / 2;
    }
    const Eigen::VectorXd log_priors = (counts_ / counts_.sum()).array().max(1e-300).log();
    double sum = 0;
    double rows = 0;
    for (Index i = first; i < last; ++i) {
      if (counts_[labels_.of_row[i]] == 0) continue;
      sum += posterior_gain(log_likelihoods.col(i - first), log_priors, labels_.of_row[i]);
      ++rows;
    }
    return sum / std::max(rows, 1.0);
  }

 private:
  const Codes& labels_;
  std::vector<Indices> members_;  // the fitted rows of each label
  Eigen::MatrixXd z_;             // a column for each row of w
  Eigen::MatrixXd means_;         // a column for each label
  Eigen::VectorXd counts_;
};

/// The information by discriminant analysis, with the pooling that held-out rows prefer. Estimating
/// the parameters raises the gain of fitted rows by some b, and lowers that of held-out rows by
/// b K/(K − 1) for K folds, so a weighted mean of the two has no bias to first order.
UNNORM_LAZY double discriminant_information(const Codes& labels, const Eigen::MatrixXd& w,
                                            double repeats, int threads) {
  constexpr Index kMostEntries = Index{1} << 23;  // of rows × labels × columns in a fold
  const Index d = w.cols();
  std::vector<double> priors{kInfinity<>};
  // A covariance for each label is tried if the labels have a row for each of its entries.
  if (labels.size() * d * d <= w.rows()) priors.insert(priors.end(), {32.0 * d, 2.0 * d, 0.1 * d});
  const auto mean_gains = [&](const Discriminant& model, Index f, Totals& totals) {
    const Fold fold(w.rows(), f);
    const Index count = std::min(fold.size, 1 + kMostEntries / (labels.size() * d));
    for (Index k = 0; k < totals.size(); ++k) {
      totals[k] += model.gain(fold.first, fold.first + count, priors[k]) / kFolds;
    }
  };
  const Eigen::VectorXd held_out =
      parallel_sum(kFolds, std::ssize(priors), threads, [&](Index f, int, Totals& totals) {
        const Fold fold(w.rows(), f);
        mean_gains(Discriminant(labels, w, repeats, fold.first, fold.first + fold.size), f, totals);
      });
  Index best = 0;
  if (!(held_out.maxCoeff(&best) > 0)) return 0;
  priors = {priors[best]};
  const Discriminant whole(labels, w, repeats);
  const double fitted = parallel_sum(
      kFolds, 1, threads, [&](Index f, int, Totals& totals) { mean_gains(whole, f, totals); })[0];
  return (kFolds * fitted + (kFolds - 1) * held_out[best]) / (2 * kFolds - 1);
}

}  // namespace unnorm::detail
