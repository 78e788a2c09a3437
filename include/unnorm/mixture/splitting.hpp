// Grows a Gaussian mixture by splitting one component at a time, which needs no random start and
// passes every size on its way.
#pragma once

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/mixture/em.hpp"

namespace unnorm::detail {

/// The Bayesian information criterion, −2 ln L + parameters · ln n: smaller is better.
inline double mixture_bic(const EmState& state, double samples) {
  const Index d = state.mixture.dimension();
  const Index parameters = state.mixture.size() * ((d + 1) * (d + 2) / 2) - 1;
  return -2 * state.log_likelihood + static_cast<double>(parameters) * std::log(samples);
}

/// Whether a point is some ten deviations beyond the samples of a Gaussian.
UNNORM_LAZY bool is_remote(const Eigen::VectorXd& point, const GaussianNoise<double>& from) {
  double squares = 0;
  for (Index i = 0; i < point.size(); ++i) {
    double white = 0;
    for (Index j = 0; j <= i; ++j) white += from.inverse_root()(i, j) * (point[j] - from.mean()[j]);
    squares += white * white;
  }
  return std::sqrt(squares) > 10 + std::sqrt(point.size());
}

/// Whether a component has too few rows to span the space, so that only the floor bounds the
/// likelihood. One that holds outliers does not count: they would ruin any other.
UNNORM_LAZY bool has_collapsed(const Em& em, const Em::Mixture& mixture) {
  constexpr double kMostOutliers = 0.05;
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
/// closest to taking two values, and into a core and a halo.
UNNORM_LAZY std::vector<std::vector<int>> trial_cuts(const WeightedRows& rows,
                                                     const GaussianNoise<double>& whole) {
  const Index d = rows.cols();
  const Eigen::MatrixXd covariance = whole.covariance();
  Eigen::VectorXd axis(d);
  Random(0, "axis").fill_normal(axis);
  for (int power = 0; power < 16; ++power) {
    Eigen::VectorXd next = Eigen::VectorXd::Zero(d);
    for (Index j = 0; j < d; ++j) {
      for (Index i = 0; i < d; ++i) next[i] += axis[j] * covariance(i, j);
    }
    axis = next / next.norm();
  }
  // kurtosis ≥ skewness² + 1, with equality for a variable of two values (Pearson, 1916).
  Index lumpiest = 0;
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
    lumpiest = j;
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
    cuts[2][i] = rows(i, lumpiest) > whole.mean()[lumpiest];
  }
  if (d == 1) cuts.pop_back();
  return cuts;
}

/// The best two Gaussians for some rows, with their gain in log-likelihood over one.
UNNORM_LAZY std::optional<EmState> best_split(const WeightedRows& rows, const Em& parent) {
  const Em em(rows, parent.floor(), 1, parent.isolates_outliers());
  const EmState whole = em.run(em.from_labels(std::vector<int>(rows.count), 1), 0, 0);
  std::optional<EmState> best;
  for (const std::vector<int>& cut : trial_cuts(rows, whole.mixture.components().front())) {
    EmState pair = em.run(em.from_labels(cut, 2), 8, 1e-3);
    pair.log_likelihood -= whole.log_likelihood;
    if (pair.mixture.size() < 2 || has_collapsed(em, pair.mixture)) continue;
    if (!best || pair.log_likelihood > best->log_likelihood) best = std::move(pair);
  }
  return best;
}

/// The mixture with the component split that gains most by it, if any can be split.
UNNORM_LAZY std::optional<Em::Mixture> split_one(const Em& em, const Em::Mixture& mixture,
                                                 int threads) {
  const WeightedRows& rows = em.rows();
  std::vector<std::vector<Index>> members(mixture.size());
  Block<double> shares;
  Column<double> unused;
  for (Index i = 0; i < rows.count; ++i) {
    if (i % kBlockRows == 0) mixture.responsibilities(rows.blocks[i / kBlockRows], shares, unused);
    Index label = 0;
    for (Index k = 1; k < mixture.size(); ++k) {
      if (shares(i % kBlockRows, k) > shares(i % kBlockRows, label)) label = k;
    }
    members[label].push_back(i);
  }
  std::vector<std::optional<EmState>> splits(mixture.size());
  parallel_for(mixture.size(), rows.cols() > 4 ? threads : 1, [&](Index k, int) {
    const std::vector<Index>& own = members[k];
    if (own.size() < 2) return;
    const auto entry = [&](Index i, Index j) { return rows(own[i], j); };
    const auto weight = [&](Index i) { return rows.weight(own[i]); };
    splits[k] = best_split(WeightedRows(std::ssize(own), rows.cols(), entry, weight), em);
  });
  const EmState* best = nullptr;
  Index chosen = 0;
  for (Index k = 0; k < mixture.size(); ++k) {
    const std::optional<EmState>& split = splits[k];
    if (!split || (best != nullptr && split->log_likelihood <= best->log_likelihood)) continue;
    best = &*split;
    chosen = k;
  }
  if (best == nullptr) return std::nullopt;
  std::vector<GaussianNoise<double>> components = mixture.components();
  components[chosen] = best->mixture.components()[0];
  components.push_back(best->mixture.components()[1]);
  Eigen::VectorXd weights(mixture.size() + 1);
  std::copy(mixture.weights().begin(), mixture.weights().end(), weights.begin());
  weights[mixture.size()] = weights[chosen] * best->mixture.weights()[1];
  weights[chosen] *= best->mixture.weights()[0];
  return Em::Mixture(weights, std::move(components));
}

/// How far `grow_mixture` goes.
struct Growth {
  Index most = 1;           ///< The largest number of components.
  bool by_bic = true;       ///< Whether to give the size of least BIC, or else the largest.
  double tolerance = 1e-4;  ///< Of EM at each size.
  int threads = 0;
  ProgressCallback progress{};
};

/// Splits until there are enough components, or the BIC has failed to improve twice in a row.
UNNORM_LAZY EmState grow_mixture(const Em& em, const Growth& growth) {
  constexpr int kPatience = 2;
  constexpr int kStepsPerSize = 60;
  const double samples = em.rows().total_weight;
  EmState latest = em.run(em.from_labels(std::vector<int>(em.rows().count), 1), 0, 0);
  EmState best = latest;
  for (int size = 2, misses = 0; size <= growth.most && misses < kPatience; ++size) {
    std::optional<Em::Mixture> larger = split_one(em, latest.mixture, growth.threads);
    if (!larger) break;
    latest = em.run(std::move(*larger), kStepsPerSize, growth.tolerance);
    const bool better =
        !growth.by_bic || (!has_collapsed(em, latest.mixture) &&
                           mixture_bic(latest, samples) < mixture_bic(best, samples));
    misses = better ? 0 : misses + 1;
    if (better) best = latest;
    if (growth.progress && !growth.progress({"splitting", size, -best.log_likelihood / samples})) {
      best.status = Status::cancelled;
      break;
    }
  }
  return best;
}

}  // namespace unnorm::detail
