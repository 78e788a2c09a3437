// The search for a start of `fit_gaussian_mixture`. From one Gaussian, the component that gains
// most is split in two, and EM adjusts all of them, until there are enough. Among the cuts tried is
// one by projection pursuit, which finds clusters that lie side by side in any basis.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include "unnorm/mixture/projection_pursuit.hpp"
#include "unnorm/mixture/splitting.hpp"

namespace unnorm::detail {

/// The rows of a component, and the best two Gaussians for them with their gain over one.
struct PlannedSplit {
  std::vector<Index> members{};
  std::optional<EmState> pair{};
};

/// The rows that each component explains best.
UNNORM_LAZY std::vector<std::vector<Index>> members_of(const Em::Mixture& mixture,
                                                       const WeightedRows& rows) {
  std::vector<std::vector<Index>> members(mixture.size());
  Block<double> shares;
  Column<double> unused;
  for (Index i = 0; i < rows.count; ++i) {
    if (i % kBlockRows == 0) mixture.responsibilities(rows.blocks[i / kBlockRows], shares, unused);
    Index label = 0;
    shares.row(i % kBlockRows).maxCoeff(&label);
    members[label].push_back(i);
  }
  return members;
}

/// A copy of some rows, of which there must be one at least.
UNNORM_LAZY WeightedRows chosen_rows(const WeightedRows& rows, const std::vector<Index>& chosen) {
  return {std::ssize(chosen), rows.cols(), [&](Index i, Index j) { return rows(chosen[i], j); },
          [&](Index i) { return rows.weight(chosen[i]); }};
}

/// Whether most rows belong to components that can be cut, as when k-means has cut across clusters
/// that lie side by side.
UNNORM_LAZY bool cuts_across_clusters(const Em& em, const Em::Mixture& mixture) {
  const auto members = members_of(mixture, em.rows());
  double cut = 0;
  double uncut = 0;
  for (Index k = 0; k < mixture.size() && std::max(cut, uncut) <= 0.5; ++k) {
    const bool can = !members[k].empty() &&
                     pursue_cut(chosen_rows(em.rows(), members[k]), mixture.components()[k]);
    (can ? cut : uncut) += mixture.weights()[k];
  }
  return cut > 0.5;
}

/// The number of directions in which a Gaussian has no variance but what EM adds: the floor, and
/// a share against rounding.
UNNORM_LAZY double flat_directions(const GaussianNoise<double>& gaussian,
                                   const Eigen::VectorXd& floor) {
  const Eigen::VectorXd added = floor + 1e-12 * gaussian.root().rowwise().squaredNorm();
  return gaussian.inverse_root().colwise().squaredNorm().dot(
      added);  // the trace of Σ⁻¹ diag(added)
}

/// Makes a plan fit these members. One made for nearly the same rows is kept.
UNNORM_LAZY void update_plan(const Em& parent, const std::vector<Index>& members, bool by_bic,
                             PlannedSplit& plan) {
  std::vector<Index> moved;
  std::set_symmetric_difference(members.begin(), members.end(), plan.members.begin(),
                                plan.members.end(), std::back_inserter(moved));
  if (20 * moved.size() < members.size()) return;
  plan = {members};
  if (members.size() < 2) return;
  const WeightedRows rows = chosen_rows(parent.rows(), members);
  plan.pair = best_split(rows, parent);
  const Em em(rows, parent.floor(), 1, parent.isolates_outliers());
  const Em::Mixture whole = em.from_labels(std::vector<int>(rows.count), 1);
  const auto cut =
      pursue_cut(rows, whole.components().front(), plan.pair ? plan.pair->log_likelihood : 0);
  if (!cut) return;
  EmState pair = em.run(em.from_labels(*cut, 2), 8, 1e-3);
  pair.log_likelihood -= em.run(whole, 0, 0).log_likelihood;
  if (pair.mixture.size() < 2 || has_collapsed(em, pair.mixture)) return;
  // Rounded values lie on parallel planes, where only the floor bounds the likelihood. BIC would
  // give each plane a component.
  const double flat = flat_directions(whole.components().front(), em.floor());
  for (const GaussianNoise<double>& side : pair.mixture.components()) {
    if (by_bic && flat_directions(side, em.floor()) > flat + 0.99) return;
  }
  if (!plan.pair || pair.log_likelihood > plan.pair->log_likelihood) plan.pair = std::move(pair);
}

/// The mixture with component k replaced by a pair, whose second member goes last.
UNNORM_LAZY Em::Mixture with_split(const Em::Mixture& mixture, Index k, const Em::Mixture& pair) {
  std::vector<GaussianNoise<double>> components = mixture.components();
  components[k] = pair.components()[0];
  components.push_back(pair.components()[1]);
  Eigen::VectorXd weights(mixture.size() + 1);
  weights << mixture.weights(), mixture.weights()[k] * pair.weights()[1];
  weights[k] *= pair.weights()[0];
  return {weights, std::move(components)};
}

/// Splits until there are enough components, or the BIC has failed to improve twice in a row.
UNNORM_LAZY EmState search_mixture(const Em& em, const Growth& growth) {
  constexpr int kStepsPerSize = 60;
  constexpr int kPatience = 2;
  const double samples = em.rows().total_weight;
  EmState latest = em.run(em.from_labels(std::vector<int>(em.rows().count), 1), 0, 0);
  EmState best = latest;
  std::vector<PlannedSplit> plans;
  for (int size = 2, misses = 0; size <= growth.most && misses < kPatience; ++size) {
    const auto members = members_of(latest.mixture, em.rows());
    plans.resize(members.size());
    parallel_for(std::ssize(plans), em.rows().cols() > 4 ? growth.threads : 1,
                 [&](Index k, int) { update_plan(em, members[k], growth.by_bic, plans[k]); });
    const auto gain = [](const PlannedSplit& plan) {
      return plan.pair ? plan.pair->log_likelihood : -kInfinity<>;
    };
    const auto chosen =
        std::max_element(plans.begin(), plans.end(),
                         [&](const auto& a, const auto& b) { return gain(a) < gain(b); });
    const PlannedSplit plan = std::exchange(*chosen, {});
    if (!plan.pair) break;
    latest = em.run(with_split(latest.mixture, chosen - plans.begin(), plan.pair->mixture),
                    kStepsPerSize, growth.tolerance);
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
