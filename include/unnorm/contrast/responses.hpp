// The responses of ranking NCE: their checks, and the values that they can take.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/support.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// X and Y side by side. Refuses a response of positive weight outside the support of such rows.
UNNORM_LAZY Eigen::MatrixXd joined_columns(const Check& check, const DataView& X, const DataView& Y,
                                           Index dimension, const Support& support,
                                           const Eigen::VectorXd& weights, int threads) {
  check.data("X", X, threads);
  check.data("Y", Y, threads);
  check.that(Y.rows() == X.rows(), "the number of rows of Y", Y.rows(), "that of X, ", X.rows());
  check.that(X.cols() + Y.cols() == dimension, "the number of columns of X and Y together",
             X.cols() + Y.cols(), "the model's dimension, ", dimension);
  check.weights("options.weights", weights, X.rows());
  check_support_size(check, support, dimension);
  const std::vector<Domain> domains = domains_of(support);
  Eigen::MatrixXd both(X.rows(), dimension);
  for (Index j = 0; j < dimension; ++j) {
    for (Index i = 0; i < X.rows(); ++i) both(i, j) = j < X.cols() ? X(i, j) : Y(i, j - X.cols());
  }
  for (Index j = X.cols(); j < std::ssize(domains); ++j) {
    for (Index i = 0; i < X.rows(); ++i) {
      if (domains[j].contains(both(i, j)) || (weights.size() > 0 && weights[i] == 0)) continue;
      check.refuse("Y is ", both(i, j), " at row ", i, ", column ", j - X.cols(),
                   ", but must be in the model's support there, ", domains[j].name());
    }
  }
  return both;
}

/// The domain of a response for which none is declared. Labels keep to the values that occur, so a
/// model is never shown a class that it does not have. That is sound only if other rows would have
/// shown a row's value too: each value that occurs once biases the fit by about one row's pull.
inline Domain observed_domain(const Check& check, const ColumnProfile& profile) {
  const std::vector<double>& column = profile.sorted();
  Domain values = Domain::of(column);
  if (values.size() == 1) {
    check.fail(Cause::degenerate_data, "a response is ", values.lower,
               " in every row, so there is nothing to rank");
  }
  const auto rows = static_cast<double>(column.size());
  const bool recur = rows >= 8 * values.size();
  if (recur && values.size() <= ColumnProfile::kFewValues) return values;
  if (!profile.is_integer()) return Domain::reals();
  double singles = 0;
  for (auto first = column.begin(); first != column.end();) {
    const auto last = std::upper_bound(first, column.end(), *first);
    singles += last - first == 1 ? 1 : 0;
    first = last;
  }
  if (values.size() == 2 || (recur && singles <= 0.05 * std::sqrt(rows))) return values;
  if (values.lower < 0) return Domain::integers();
  const bool may_number_classes = values.lower <= 1;
  return may_number_classes ? Domain::integers(values.lower, values.upper) : Domain::integers(0);
}

}  // namespace unnorm::detail
