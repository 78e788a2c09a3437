// The few best of many scores.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "unnorm/core/checks.hpp"

namespace unnorm::detail {

/// The positions of up to `count` highest scores above −∞, the highest first, and the earlier in a
/// tie.
template <class Scores>
std::vector<Index> best_scores(const Check& check, const Scores& scores, Index count) {
  check.that(count >= 0, "count", count, "at least 0");
  std::vector<Index> order(static_cast<std::size_t>(scores.size()));
  std::iota(order.begin(), order.end(), Index{0});
  count = std::min(count, scores.size());
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
  while (count > 0 && !is_finite(scores[order[count - 1]])) --count;
  order.resize(static_cast<std::size_t>(count));
  return order;
}

}  // namespace unnorm::detail
