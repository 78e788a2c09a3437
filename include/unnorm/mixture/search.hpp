// The search for the size and the start of every Gaussian mixture. From one Gaussian, the component
// that gains most is split in two, and EM adjusts all of them, until there are enough. This needs
// no random start, and passes every size on its way.
#pragma once

#include <algorithm>
#include <iterator>

#include "unnorm/mixture/splitting.hpp"

namespace unnorm::detail {

/// Options of `search_mixture`.
struct MixtureSearch {
  Index most = 1;           ///< The largest number of components.
  bool by_bic = true;       ///< Whether to give the size of least BIC, or else the largest.
  double tolerance = 1e-4;  ///< Of EM at each size.
  int threads = 0;
  ProgressCallback progress{};
  CutFinder find_cut = nullptr;  ///< Proposes one more cut of each component.
};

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

/// Makes a plan fit these members. One made for 95% of the same rows is kept.
UNNORM_LAZY void update_plan(const Em& em, const std::vector<Index>& members,
                             const MixtureSearch& search, PlannedSplit& plan) {
  std::vector<Index> moved;
  std::set_symmetric_difference(members.begin(), members.end(), plan.members.begin(),
                                plan.members.end(), std::back_inserter(moved));
  if (20 * moved.size() < members.size()) return;
  plan = {members};
  if (members.size() < 2) return;
  plan.pair = best_split(em, em.rows().subset(members), search.find_cut, search.by_bic);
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
UNNORM_LAZY EmState search_mixture(const Em& em, const MixtureSearch& search) {
  constexpr int kStepsPerSize = 60;  // bounds the time that overlapping components take
  constexpr int kPatience = 2;       // one split may not pay until the next is made
  const double samples = em.rows().total_weight;
  EmState latest = em.single();
  EmState best = latest;
  std::vector<PlannedSplit> plans;
  for (int size = 2, misses = 0; size <= search.most && misses < kPatience; ++size) {
    const auto members = members_of(latest.mixture, em.rows());
    plans.resize(members.size());
    parallel_for(std::ssize(plans), em.rows().cols() > 4 ? search.threads : 1,
                 [&](Index k, int) { update_plan(em, members[k], search, plans[k]); });
    const auto gain = [](const PlannedSplit& plan) {
      return plan.pair ? plan.pair->log_likelihood : -kInfinity<>;
    };
    const auto chosen =
        std::max_element(plans.begin(), plans.end(),
                         [&](const auto& a, const auto& b) { return gain(a) < gain(b); });
    const PlannedSplit plan = std::exchange(*chosen, {});
    if (!plan.pair) break;
    latest = em.run(with_split(latest.mixture, chosen - plans.begin(), plan.pair->mixture),
                    kStepsPerSize, search.tolerance);
    const bool better =
        !search.by_bic || (!has_collapsed(em, latest.mixture) &&
                           mixture_bic(latest, samples) < mixture_bic(best, samples));
    misses = better ? 0 : misses + 1;
    if (better) best = latest;
    if (search.progress && !search.progress({"splitting", size, -best.log_likelihood / samples})) {
      best.status = Status::cancelled;
      break;
    }
  }
  return best;
}

}  // namespace unnorm::detail
