// The whitening in which flows and neural densities are learnt.
#pragma once

#include <optional>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/whitening.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// Refuses rows that are too few, or that have a constant or discrete column.
UNNORM_LAZY std::vector<ColumnProfile> continuous_columns(const Check& check,
                                                          const Eigen::MatrixXd& rows,
                                                          double epsilon) {
  constexpr Index kFewestRows = 20;
  check.that(rows.rows() >= kFewestRows, "the number of rows that are not held out", rows.rows(),
             "at least ", kFewestRows);
  std::vector<ColumnProfile> columns;
  for (Index j = 0; j < rows.cols(); ++j) {
    const ColumnProfile& column =
        columns.emplace_back(std::vector(&rows(0, j), &rows(0, j) + rows.rows()), epsilon);
    if (column.range() == 0) {
      check.fail(Cause::degenerate_data, "column ", j, " of X is constant, but a density needs ",
                 "full rank; drop that column");
    }
    if (const std::optional<Domain> values = column.discrete_values()) {
      check.refuse("column ", j, " of X is discrete (", values->name(), "), so it has no density; ",
                   "add uniform noise as wide as its steps, or use fit_nce with discrete noise");
    }
  }
  return columns;
}

/// The steps to which columns were rounded. A flexible density would put a spike on each step, so
/// it is trained on values that are spread evenly over theirs.
struct Dequantizer {
  std::vector<double> steps{};

  explicit Dequantizer(const std::vector<ColumnProfile>& columns = {}) {
    for (const ColumnProfile& column : columns) steps.push_back(column.rounding_step());
  }

  template <class Rows>
  void spread(Rows& x, Random random) const {
    for (Index j = 0; j < std::ssize(steps); ++j) {
      for (Index i = 0; steps[j] > 0 && i < x.rows(); ++i)
        x(i, j) += steps[j] * (random.uniform() - 0.5);
    }
  }
};

/// The whitening by a Cholesky factor, which keeps the order of the columns and ignores their
/// units. It has no `backward`. Rows of deficient rank are refused.
UNNORM_LAZY Whitening triangular_whitening(const Check& check, const Eigen::MatrixXd& rows,
                                           double epsilon, int threads) {
  Moments spread = moments(rows, threads);
  spread.epsilon = epsilon;
  const Index rank = whitening(spread, 0).rank;
  const Cholesky factor(spread.correlation());
  if (rank < rows.cols() || !factor.succeeded()) {
    check.fail(Cause::degenerate_data, "X has rank ", std::min(rank, rows.cols() - 1),
               " after centring (", rows.rows(), " training rows), but a density needs full rank, ",
               rows.cols(), "; drop dependent columns, or reduce X with fit_pca");
  }
  const Eigen::MatrixXd forward =
      factor.inverse_lower() * spread.standard_deviations().cwiseInverse().asDiagonal();
  return {spread.mean, forward, {}, rank, forward.diagonal().array().log().sum()};
}

/// The same of the rows that are no outliers, so that heavy tails do not squeeze the bulk.
UNNORM_LAZY Whitening bulk_whitening(const Check& check, const Eigen::MatrixXd& rows,
                                     const std::vector<ColumnProfile>& columns, double epsilon,
                                     int threads) {
  constexpr double kOutlying = 3;  // about 11 deviations of a Gaussian
  std::vector<double> distances(rows.rows());
  for (Index j = 0; j < rows.cols(); ++j) {
    for (Index i = 0; i < rows.rows(); ++i) {
      distances[i] = std::max(distances[i], columns[j].outlyingness(rows(i, j)));
    }
  }
  const double limit = std::max(kOutlying, quantile(distances, 0.75));
  std::vector<Index> bulk;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (distances[i] <= limit) bulk.push_back(i);
  }
  return triangular_whitening(check, DataView(rows).gather<double>(bulk), epsilon, threads);
}

}  // namespace unnorm::detail
