// The second half of a round of breathing: fewer centres, by merging pairs at the least Ward cost.
#pragma once

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// The centres after merging pairs until k are left, the cheapest first. With `at_random`, each
/// cost is multiplied by a random factor.
template <Real Scalar>
Centers merge_clusters(Lloyd<Scalar>& state, Index k, bool at_random, Random& random) {
  Centers centers = state.means();
  const Index count = centers.cols();
  CenterTable table(centers);
  Eigen::VectorXd weights(count);  // 0 once merged into another
  for (Index c = 0; c < count; ++c) weights[c] = state.sums().weight(c) + 0x1p-1000;
  Eigen::VectorXd costs(count);
  Eigen::VectorXi partners(count);
  Eigen::VectorXd squares;
  const auto find_partner = [&](Index c) {
    table.squared_distances(&centers(0, c), 1, squares);
    costs[c] = std::numeric_limits<double>::max();
    for (int other = 0; other < count; ++other) {
      const double cost = merge_cost(weights[c], weights[other], squares[other]);
      if (cost >= costs[c] || other == c || weights[other] == 0) continue;
      costs[c] = cost;
      partners[c] = other;
    }
    if (at_random) costs[c] *= std::exp(0.5 * random.normal());
    state.add_work(count * (centers.rows() / 4 + 8));
  };
  for (Index c = 0; c < count; ++c) find_partner(c);
  for (Index left = count; left > k; --left) {
    const Index cheapest = std::min_element(costs.data(), costs.data() + count) - costs.data();
    const Index kept = std::min<Index>(cheapest, partners[cheapest]);
    const Index gone = std::max<Index>(cheapest, partners[cheapest]);
    weights[kept] += weights[gone];
    centers.col(kept) += weights[gone] / weights[kept] * (centers.col(gone) - centers.col(kept));
    table.set(kept, &centers(0, kept));
    weights[gone] = 0;
    costs[gone] = std::numeric_limits<double>::max();
    for (Index c = 0; c < count; ++c) {
      if (weights[c] > 0 && (c == kept || partners[c] == kept || partners[c] == gone))
        find_partner(c);
    }
  }
  // The last centres fill the gaps, so that most rows keep their labels.
  for (Index c = 0, last = count; c < k; ++c) {
    if (weights[c] > 0) continue;
    for (--last; weights[last] == 0;) --last;
    centers.col(c) = centers.col(last);
  }
  return centers.leftCols(k);
}

}  // namespace unnorm::detail
