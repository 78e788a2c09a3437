// Decides which columns of [X Y] mutual information reads as labels, and which as numbers.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/ratio/scaling.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// A column of codes that a smooth function of their values does not describe.
struct UnorderedColumn {
  Index column = 0;
  double share = 0;           ///< The share of the variance of `feature` that the codes explain.
  Eigen::VectorXd feature{};  ///< The function of the other side that depends most on the codes.
};

/// Of the recurring columns, those whose adjacent codes differ in the other side's location, spread
/// or correlations. The strongest comes first. X is the first `left` columns.
UNNORM_LAZY std::vector<UnorderedColumn> unordered_columns(const ShuffledSample& sample, Index left,
                                                           const Indices& recurring) {
  constexpr Index kFewColumns = 16;  // with more, the products of pairs cost too much
  const Eigen::MatrixXd z = normal_scores(sample.x);
  const Eigen::MatrixXd w = standardized(sample.x);  // keeps the gaps that ranks close
  std::vector<UnorderedColumn> found;
  for (const Index column : recurring) {
    const Codes codes(sample.x, {column});
    UnorderedColumn best{.column = column};
    const auto consider = [&](const Eigen::VectorXd& feature) {
      const auto [share, jumps] = code_effect(codes, feature, sample.repeats);
      if (jumps && share > best.share) best = {column, share, feature};
    };
    for (const Index j : column < left ? index_range(left, z.cols()) : index_range(0, left)) {
      consider(w.col(j));
      consider(z.col(j).cwiseAbs());
      for (Index k = 0; k < z.cols() && z.cols() <= kFewColumns; ++k) {
        if (k != column && k != j) consider(z.col(j).cwiseProduct(z.col(k)));
      }
    }
    if (best.share > 0) found.push_back(std::move(best));
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.share > b.share; });
  return found;
}

/// Whether the joint label of these columns has enough rows for each of its values.
UNNORM_LAZY bool has_enough_rows(const ShuffledSample& sample, const Indices& columns) {
  constexpr double kRowsForEachLabel = 20;  // a label's mean then costs 1/40 nat in each column
  const Codes labels(sample.x, columns);
  return labels.rows() >= kRowsForEachLabel * sample.repeats * static_cast<double>(labels.size());
}

/// As many of the unordered columns as leave enough rows for each joint label, ascending. In the
/// sample, each code of the others is replaced by its mean of the feature that depends on it, which
/// puts the codes in order.
UNNORM_LAZY Indices choose_label(ShuffledSample& sample,
                                 const std::vector<UnorderedColumn>& unordered) {
  Indices label;
  for (const UnorderedColumn& candidate : unordered) {
    const Index before = Codes(sample.x, label).size();
    label.push_back(candidate.column);
    // A column that adds under a tenth to the labels is nearly determined by those before.
    const bool determined = 10 * Codes(sample.x, label).size() < 11 * before;
    if (before == 1 || determined || has_enough_rows(sample, label)) continue;
    label.pop_back();
    const Codes codes(sample.x, {candidate.column});
    const Eigen::VectorXd means = codes.means(candidate.feature);
    for (Index i = 0; i < sample.x.rows(); ++i)
      sample.x(i, candidate.column) = means(codes.of_row[i]);
  }
  std::sort(label.begin(), label.end());
  return label;
}

}  // namespace unnorm::detail
