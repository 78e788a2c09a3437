// Decides which columns of [X Y] mutual information reads as labels, and which as numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/ratio/normal_scores.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// The share of a feature's variance that the codes explain, by a one-way analysis of variance, if
/// the feature's mean jumps from code to code. It is 0 for a smooth trend or for none. Each
/// independent row is present `repeats` times on average.
UNNORM_LAZY double unordered_share(const Codes& codes, const Eigen::VectorXd& feature,
                                   double repeats) {
  const Eigen::MatrixXd means = codes.means(feature);
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(codes.size());
  for (Index i = 0; i < feature.size(); ++i) {
    squares[codes.of_row[i]] += std::pow(feature[i] - means(codes.of_row[i]), 2);
  }
  const auto freedom = static_cast<double>(codes.size() - 1);
  const double total = (feature.array() - feature.mean()).square().sum();
  const double explained = total - squares.sum();
  if (!beyond_chance(codes.rows() * explained / (repeats * total), freedom)) return 0;
  const double within = squares.sum() / std::max(1.0, codes.rows() - repeats * freedom - 1);
  const double between = (explained - freedom * repeats * within) / codes.rows();
  // The squared steps between adjacent means, each less its own sampling variance.
  double steps = 0;
  double variance = 0;
  double weights = 0;
  for (Index k = 1; k < codes.size(); ++k) {
    const double rows = codes.count(k - 1) + codes.count(k);
    if (rows <= 2 * repeats) continue;
    const double weight = codes.count(k - 1) * codes.count(k) / rows;
    const double noise = repeats * (squares[k - 1] + squares[k]) / (rows - 2 * repeats);
    steps += weight * std::pow(means(k) - means(k - 1), 2) - noise;
    variance += 3 * noise * noise;  // 2 for a χ², and 1 for the mean that two steps share
    weights += weight;
  }
  // The ratio of von Neumann (1941), step / between, is 2 for codes in random order and about 0 for
  // a trend. Even a trend has no smooth density if its steps are over 2 deviations.
  const double least = codes.size() > 2 ? std::min(between, 4 * within) : 4 * within;
  const bool jumps = steps > least * weights && steps > 4 * std::sqrt(variance);
  return jumps ? between / (between + within) : 0;
}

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
      const double share = unordered_share(codes, feature, sample.repeats);
      if (share > best.share) best = {column, share, feature};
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
    const Eigen::MatrixXd means = codes.means(candidate.feature);
    for (Index i = 0; i < sample.x.rows(); ++i)
      sample.x(i, candidate.column) = means(codes.of_row[i]);
  }
  std::sort(label.begin(), label.end());
  return label;
}

}  // namespace unnorm::detail
