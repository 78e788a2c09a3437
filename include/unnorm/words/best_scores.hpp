// The few best of many scores.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/checks.hpp"

namespace unnorm::detail {

/// The positions of up to `count` highest scores above −∞, the highest first, and the earlier in a
/// tie.
template <class Scores>
std::vector<Index> best_scores(const Check& check, const Scores& scores, Index count) {
  check.that(count >= 0, "count", count, "at least 0");
  const auto is_better = [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  };
  std::vector<Index> best;  // a heap, with the worst on top
  double least = -kInfinity<>;
  for (Index i = 0; i < scores.size() && count > 0; ++i) {
    if (!(scores[i] > least)) continue;
    best.push_back(i);
    std::ranges::push_heap(best, is_better);
    if (std::ssize(best) <= count) continue;
    std::ranges::pop_heap(best, is_better);
    best.pop_back();
    least = scores[best.front()];
  }
  std::ranges::sort_heap(best, is_better);
  return best;
}

}  // namespace unnorm::detail
