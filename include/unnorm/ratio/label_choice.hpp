// Decides which columns of [X Y] mutual information reads as labels, and which as numbers.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/ratio/normal_scores.hpp"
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
  std::vector<UnorderedColumn> found;
  for (const Index column : recurring) {
    const Codes codes(sample.x, {column});
    UnorderedColumn best{.column = column};
    const auto consider = [&](const Eigen::VectorXd& feature) {
      const auto [share, jumps] = code_effect(codes, feature, sample.repeats);
      if (jumps && share > best.share) best = {column, share, feature};
    };
    for (const Index j : column < left ? index_range(left, z.cols()) : index_range(0, left)) {
      consider(z.col(j));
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

/// The columns that form the joint label, ascending: all recurring ones if each label then has
/// enough rows, or else as many unordered ones as leave enough. In the sample, each other unordered
/// code is replaced by its mean of the feature that depends on it, which puts the codes in order.
UNNORM_LAZY Indices choose_label(ShuffledSample& sample, Index left, const Indices& recurring) {
  constexpr double kRowsForEachLabel = 20;  // a label's mean then costs 1/40 nat in each column
  const auto has_enough_rows = [&](const Indices& columns) {
    const Codes labels(sample.x, columns);
    return labels.rows() >= kRowsForEachLabel * sample.repeats * static_cast<double>(labels.size());
  };
  if (recurring.empty() || has_enough_rows(recurring)) return recurring;
  Indices label;
  for (const UnorderedColumn& candidate : unordered_columns(sample, left, recurring)) {
    const Index before = Codes(sample.x, label).size();
    label.push_back(candidate.column);
    // A column that less than doubles the labels is nearly determined by those before.
    if (before == 1 || has_enough_rows(label) || Codes(sample.x, label).size() < 2 * before)
      continue;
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
