// The best split of one Gaussian into two.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/mixture/em.hpp"

namespace unnorm::detail {

/// Proposes labels 0 and 1 for rows with the moments of `whole`, if they promise to gain more
/// log-likelihood than `rival`.
using CutFinder = std::optional<std::vector<int>> (*)(const WeightedRows& rows,
                                                      const GaussianNoise<double>& whole,
                                                      double rival);

/// Whether a point is some ten deviations beyond the samples of a Gaussian.
UNNORM_LAZY bool is_remote(const Eigen::VectorXd& point, const GaussianNoise<double>& from) {
  const Eigen::VectorXd offset = point - from.mean();
  return from.inverse_root().lazyProduct(offset).norm() > 10 + std::sqrt(point.size());
}

/// Whether a component has too few rows to span the space, so that only the floor bounds the
/// likelihood. One that holds outliers does not count: they would ruin any other.
UNNORM_LAZY bool has_collapsed(const Em& em, const Em::Mixture& mixture) {
  constexpr double kMostOutliers = 0.05;  // a larger share of the rows counts as a cluster
  const double least = static_cast<double>(mixture.dimension() + 2) / em.rows().total_weight;
  const Eigen::VectorXd& weights = mixture.weights();
  for (Index k = 0; k < mixture.size(); ++k) {
    if (weights[k] >= least) continue;
    if (!em.isolates_outliers() || weights[k] > kMostOutliers) return true;
    for (Index other = 0; other < mixture.size(); ++other) {
      if (weights[other] < std::max(least, kMostOutliers)) continue;
      if (!is_remote(mixture.components()[k].mean(), mixture.components()[other])) return true;
    }
  }
  return weights.maxCoeff() < least;
}

/// Three ways to cut rows in two, as labels: across their longest axis, across the variable that is
/// closest to taking two values, and into inner and outer rows.
UNNORM_LAZY std::vector<std::vector<int>> trial_cuts(const WeightedRows& rows,
                                                     const GaussianNoise<double>& whole) {
  const Index d = rows.cols();
  const Eigen::MatrixXd covariance = whole.covariance();
  Eigen::VectorXd axis(d);
  Random(0, "axis").fill_normal(axis);
  for (int power = 0; power < 16; ++power) {  // a rough axis will do, as EM mends the cut
    axis = covariance.lazyProduct(axis).eval().normalized();
  }
  // kurtosis ≥ skewness² + 1, with equality for a variable of two values (Pearson, 1916).
  Index most_bimodal = 0;
  double least = kInfinity<>;
  for (Index j = 0; j < d; ++j) {
    double moments[3] = {};  // the second to the fourth
    for (Index i = 0; i < rows.count; ++i) {
      const double u = rows(i, j) - whole.mean()[j];
      double term = rows.weight(i) / rows.total_weight * u;
      for (double& moment : moments) moment += term *= u;
    }
    const double excess = (moments[2] - moments[1] * moments[1] / moments[0]) / moments[0];
    if (!(moments[0] > covariance(j, j) / 4 && excess / moments[0] < least)) continue;
    least = excess / moments[0];
    most_bimodal = j;
  }
  std::vector<std::vector<int>> cuts(3, std::vector<int>(rows.count));
  for (Index i = 0; i < rows.count; ++i) {
    double along = 0;
    double squares = 0;
    for (Index j = 0; j < d; ++j) {
      const double u = rows(i, j) - whole.mean()[j];
      along += axis[j] * u;
      squares += u * u / covariance(j, j);
    }
    cuts[0][i] = along > 0;
    cuts[1][i] = squares > static_cast<double>(d);
    cuts[2][i] = rows(i, most_bimodal) > whole.mean()[most_bimodal];
  }
  if (d == 1) cuts.pop_back();
  return cuts;
}

/// The number of directions in which a Gaussian has no variance but what EM adds: the floor, and
/// a share against rounding. It is the trace of Σ⁻¹ diag(added).
UNNORM_LAZY double flat_directions(const GaussianNoise<double>& gaussian,
                                   const Eigen::VectorXd& floor) {
  const Eigen::VectorXd added = floor + 1e-12 * gaussian.root().rowwise().squaredNorm();
  return gaussian.inverse_root().colwise().squaredNorm().dot(added);
}

/// The best two Gaussians for some rows, with their gain in log-likelihood over one. Each of the
/// `trial_cuts`, and that of `find_cut` if it is given, starts a short run of EM.
UNNORM_LAZY std::optional<EmState> best_split(const Em& parent, const WeightedRows& rows,
                                              CutFinder find_cut, bool by_bic) {
  const Em em(rows, parent.floor(), 1, parent.isolates_outliers());
  const EmState whole = em.single();
  const GaussianNoise<double>& gaussian = whole.mixture.components().front();
  std::optional<EmState> best;
  const auto consider = [&](const std::vector<int>& cut, bool may_flatten) {
    EmState pair = em.run(em.from_labels(cut, 2), 8, 1e-3);  // enough to rank the cuts
    pair.log_likelihood -= whole.log_likelihood;
    if (pair.mixture.size() < 2 || has_collapsed(em, pair.mixture)) return;
    for (const GaussianNoise<double>& side : pair.mixture.components()) {
      if (may_flatten) break;
      if (flat_directions(side, em.floor()) > flat_directions(gaussian, em.floor()) + 0.99) return;
    }
    if (!best || pair.log_likelihood > best->log_likelihood) best = std::move(pair);
  };
  for (const std::vector<int>& cut : trial_cuts(rows, gaussian)) consider(cut, true);
  if (find_cut == nullptr) return best;
  // Rounded values lie on parallel planes, which a search over directions finds. Only the floor
  // bounds the likelihood there, so BIC would give each plane a component.
  if (const auto cut = find_cut(rows, gaussian, best ? best->log_likelihood : 0))
    consider(*cut, !by_bic);
  return best;
}

}  // namespace unnorm::detail
