// Logistic regression of two classes: the options, the result and the entry point.
#pragma once

#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/errors.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Options of `fit_logistic`.
struct LogisticOptions {
  /// λ in the loss Σ wᵢ lossᵢ + ½ λ ‖weights‖², which is 1 / C in scikit-learn. The intercept is
  /// free.
  double l2_penalty = 0;
  /// wᵢ for each row; empty means 1. Zero is absence, and a whole number is repetition.
  Eigen::VectorXd sample_weights{};
  /// 0 means all that OpenMP offers. The result does not depend on it.
  int threads = 0;
  /// The most steps to take.
  int max_iterations = 1000;
  /// The search ends when the gain that is left, ½ gᵀH⁻¹g, is at most this share of the loss.
  double tolerance = 1e-12;
  /// Called after each step; returning false cancels.
  ProgressCallback progress{};
  /// The processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

/// The model P(y = 1 | x) = 1 / (1 + exp(−intercept − weights · x)).
struct LogisticFit {
  /// The log-odds at x = 0.
  double intercept = 0;
  /// The change in the log-odds for a unit of each column.
  Eigen::VectorXd weights{};
  /// How the search went. Its loss is divided by Σ wᵢ, and includes the penalty.
  Summary summary{};
  /// The columns that add nothing, whose weights are 0: constant ones and, without a penalty,
  /// linear combinations of the others.
  std::vector<Index> redundant_columns{};
  /// The threads of the functions below; 0 means all that OpenMP offers.
  int threads = 0;

  /// ln(P(y = 1) / P(y = 0)) for each row.
  UNNORM_LAZY Eigen::VectorXd log_odds(const DataView& x) const;
  /// P(y = 1) for each row.
  UNNORM_LAZY Eigen::VectorXd probabilities(const DataView& x) const;
  /// The more probable label of each row; 0 at even odds.
  UNNORM_LAZY Eigen::VectorXi predict(const DataView& x) const;
};

namespace detail {

UNNORM_LAZY LogisticFit fit_logistic(const DataView& x, const DataView& y,
                                     const LogisticOptions& options);

}  // namespace detail

/// Fits P(y = 1 | x) by maximum likelihood. Rows of `x` are samples, and `y` is a vector of 0 and 1
/// of any scalar type. Without a penalty, classes that a hyperplane separates give a FitError.
template <class Labels>
LogisticFit fit_logistic(const DataView& x, const Eigen::DenseBase<Labels>& y,
                         const LogisticOptions& options = {}) {
  return detail::fit_logistic(x, y.derived().template cast<double>(), options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/regression/fit_logistic_impl.hpp"
#endif
