// A Gaussian mixture that is robust to anomalies among its rows.
//
// It is fitted by EM with trimming (Neykov et al., 2007): each round leaves out the least likely
// rows. The first round leaves out the rows that are most isolated instead, so a small,
// remote cluster never gets a component, while a larger one keeps some rows and regains the rest.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/mixture/em.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// The share of the rows that a mixture ignores. A remote cluster with fewer rows is taken for
/// anomalies, and one with more for a mode.
inline constexpr double kTrimmedShare = 0.07;

/// Draws each covariance toward their mean, as if by d² / 40 more rows, so that a small component
/// does not overfit.
UNNORM_LAZY Em::Mixture with_pooled_covariances(const Em::Mixture& mixture, double rows) {
  if (mixture.size() == 1) return mixture;
  const Index d = mixture.dimension();
  std::vector<Eigen::MatrixXd> covariances;
  Eigen::MatrixXd pooled = Eigen::MatrixXd::Zero(d, d);
  for (Index k = 0; k < mixture.size(); ++k) {
    pooled += mixture.weights()[k] * covariances.emplace_back(mixture.components()[k].covariance());
  }
  const double borrowed = static_cast<double>(d * d) / 40;
  std::vector<GaussianNoise<double>> components;
  for (Index k = 0; k < mixture.size(); ++k) {
    const double share = borrowed / (borrowed + rows * mixture.weights()[k]);
    covariances[k] = (1 - share) * covariances[k] + share * pooled;
    components.emplace_back(mixture.components()[k].mean(), covariances[k]);
  }
  return {mixture.weights(), std::move(components)};
}

/// Up to k Gaussians, from k-means, that ignore a `share` of the rows. `outlyingness` ranks the
/// rows for the first round, and `floor` is added to each variance.
UNNORM_LAZY Em::Mixture fit_trimmed_mixture(const Eigen::MatrixXd& z, Eigen::VectorXd outlyingness,
                                            Index k, double share, const Eigen::VectorXd& floor,
                                            Random random) {
  constexpr int kRounds = 3;  // the scores gain nothing from running EM to its end
  constexpr int kSteps = 2;   // in each round
  const auto inliers = [&] {
    const double limit = quantile({outlyingness.begin(), outlyingness.end()}, 1 - share);
    std::vector<Index> kept;
    for (Index i = 0; i < z.rows(); ++i) {
      if (outlyingness[i] <= limit) kept.push_back(i);
    }
    return WeightedRows(
        std::ssize(kept), z.cols(), [&](Index i, Index j) { return z(kept[i], j); },
        [](Index) { return 1.0; });
  };
  WeightedRows rows = inliers();
  std::vector<int> labels(rows.count);
  if (k > 1) {
    const auto entry = [&](Index i, Index j) { return static_cast<float>(rows(i, j)); };
    const Points<float> points(Eigen::MatrixXf::NullaryExpr(rows.count, z.cols(), entry), {}, 1);
    Lloyd<float> lloyd(points, seed_centers(points, k, random));
    lloyd.run(10, 1e-4);
    for (Index i = 0; i < rows.count; ++i) labels[i] = lloyd.label(i);
  }
  const Em em(rows, floor, 1);
  Em::Mixture mixture = with_pooled_covariances(em.from_labels(labels, k), rows.total_weight);
  for (int round = 0; round < kRounds; ++round) {
    outlyingness = -log_density(mixture, z, 1);
    rows = inliers();
    mixture = em.run(mixture, k == 1 ? 1 : kSteps, -kInfinity<>).mixture;
    mixture = with_pooled_covariances(mixture, rows.total_weight);
  }
  return mixture;
}

}  // namespace unnorm::detail
