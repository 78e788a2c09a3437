// Recognises rows that are rankings, or shares of a whole. Column by column they look like integers
// or reals, over which Z would be another number.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/core/support.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// Whether every row of positive weight is in the support.
UNNORM_LAZY bool holds_rows(const Support& support, const DataView& X,
                            const Eigen::VectorXd& weights) {
  Block<double> block;
  bool holds = true;
  for (Index b = 0; holds && b < X.blocks(); ++b) {
    Column<double> outside = Column<double>::Zero();
    X.load(b, block);
    mask_outside(support, block, outside, 1.0);
    for (Index i = 0; i < rows_in_block(X.rows(), b); ++i) {
      if (outside[i] > 0 && (weights.size() == 0 || weights[b * kBlockRows + i] > 0)) holds = false;
    }
  }
  return X.ranks().all(holds);
}

/// The permutations from 0 or from 1, if all rows are such. Otherwise nothing is declared.
UNNORM_LAZY Support permutations_of(const DataView& X, const Eigen::VectorXd& weights) {
  for (Index first = 0; first <= 1 && X.cols() >= 2; ++first) {
    const Permutations orders(X.cols(), first);
    if (holds_rows(orders, X, weights)) return orders;
  }
  return {};
}

/// ln of the chance that so many independent integers, each with as many values, all differ.
inline double log_chance_of_no_tie(Index items) {
  double sum = 0;
  for (Index k = 1; k < items; ++k)
    sum += std::log(static_cast<double>(k) / static_cast<double>(items));
  return sum;
}

/// Whether the rows are shares of a whole: they lie on the simplex, but not all at its corners as
/// one-hot codes do, and their sums vary far less than those of independent columns would.
UNNORM_LAZY bool are_shares(const DataView& X, const Eigen::VectorXd& weights) {
  constexpr double kMostVariance = 0.01;  // as a share of that of independent columns
  if (X.cols() < 2 || !holds_rows(Simplex(X.cols()), X, weights)) return false;
  const std::vector<Index> rows = present_rows(weights, X.rows());
  const Eigen::VectorXd first = first_present_row(X, weights);
  bool at_corners = true;
  double of_sums = 0;
  double of_parts = 0;
  for (const Index i : rows) {
    double sum = 0;
    for (Index j = 0; j < X.cols(); ++j) {
      const double change = X(i, j) - first[j];
      at_corners = at_corners && X(i, j) == std::floor(X(i, j));
      sum += change;
      of_parts += change * change;
    }
    of_sums += sum * sum;
  }
  return !X.ranks().all(at_corners) && X.ranks().reduced(of_sums - kMostVariance * of_parts) < 0;
}

/// Permutations or a Simplex, if the rows lie there and not by chance. Otherwise nothing is
/// declared.
UNNORM_LAZY Support joint_support(const DataView& X, const Eigen::VectorXd& weights) {
  constexpr double kMostChance = 1e-6;
  Support orders = permutations_of(X, weights);
  if (is_declared(orders) &&
      sample_count(weights, X) * log_chance_of_no_tie(X.cols()) < std::log(kMostChance))
    return orders;
  return are_shares(X, weights) ? Support(Simplex(X.cols())) : Support();
}

}  // namespace unnorm::detail
