// Drawing rows of data by their weights.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// The positions of the positive weights; all `rows` if there are no weights.
inline std::vector<Index> present_rows(const Eigen::VectorXd& weights, Index rows) {
  std::vector<Index> present;
  for (Index i = 0; i < rows; ++i) {
    if (weights.size() == 0 || weights[i] > 0) present.push_back(i);
  }
  return present;
}

/// How many samples weighted rows stand for: a weight is a number of repetitions, unless the
/// weights are so small that a row would count for less than one.
UNNORM_LAZY double sample_count(const Eigen::VectorXd& weights, Index rows, const Part& part = {}) {
  if (weights.size() == 0 && !part.weighted) return static_cast<double>(part.all(rows));
  const auto positive = [](double weight) { return weight > 0; };
  const Index present =
      part.ranks.total(std::count_if(weights.data(), weights.data() + weights.size(), positive));
  return std::max(part.ranks.reduced(weights.sum()), static_cast<double>(present));
}

/// The same for the rows of X on all ranks.
UNNORM_LAZY double sample_count(const Eigen::VectorXd& weights, const DataView& X) {
  return sample_count(weights, X.rows(), X.part());
}

/// Up to `most` rows that stand for all the weighted rows without weights: one from each of that
/// many stretches of equal weight. If whole weights add up to no more, each row is so repeated.
/// Among ranks, it gives those of the same choice that lie in this part.
UNNORM_LAZY std::vector<Index> resample(const Eigen::VectorXd& weights, Index rows, Index most,
                                        Random& random, const Part& part = {}) {
  std::vector<Index> chosen;
  if (weights.size() == 0 && !part.weighted) {
    for (const Index row : random.subsample(part.all(rows), most)) {
      if (row >= part.first && row - part.first < rows) chosen.push_back(row - part.first);
    }
    return chosen;
  }
  const double count =
      std::min(std::round(sample_count(weights, rows, part)), static_cast<double>(most));
  const auto [before, total] = part.ranks.prefix(weights.sum());
  const double stretch = total / count;
  double drawn = 0;
  double ticket = random.uniform();
  const auto pass = [&](double end, Index row) {
    for (; ticket < std::min(end, count); ticket = ++drawn + random.uniform()) {
      if (row >= 0) chosen.push_back(row);
    }
  };
  double passed = before / stretch;
  pass(passed, -1);
  for (Index i = 0; i < rows; ++i) pass(passed += weights[i] / stretch, i);
  pass(count, -1);  // so that all ranks leave `random` in the same state
  return chosen;
}

/// A copy of those rows of X, from all ranks.
UNNORM_LAZY Eigen::MatrixXd sample_rows(const DataView& X, const Eigen::VectorXd& weights,
                                        Index most, Random& random) {
  return X.gather_all(resample(weights, X.rows(), most, random, X.part()));
}

/// The first row of positive weight, on any rank.
UNNORM_LAZY Eigen::VectorXd first_present_row(const DataView& X, const Eigen::VectorXd& weights) {
  Index i = 0;
  while (i < weights.size() && weights[i] == 0) ++i;
  Eigen::VectorXd row(i < X.rows() ? X.cols() : 0);
  for (Index j = 0; j < row.size(); ++j) row[j] = X(i, j);
  return X.ranks().first(std::move(row));
}

}  // namespace unnorm::detail
