// A sequence of numbers as covariates and responses, for ranking NCE.
#pragma once

#include "unnorm/core/checks.hpp"

namespace unnorm {

/// A row for each step of a series that has enough neighbours. Row i belongs to step i + `before`.
struct Windows {
  Eigen::MatrixXd contexts;  ///< The steps around it in order of time, each with all its columns.
  Eigen::MatrixXd targets;   ///< The step itself.
};

/// The windows of a series with a step in each row: to predict a step from so many `before` it, or
/// with some `after` it too, to fill a gap.
UNNORM_LAZY Windows make_windows(const DataView& series, Index before, Index after = 0) {
  const detail::Check check("make_windows");
  check.data("series", series);
  check.that(after >= 0, "after", after, "at least 0");
  check.that(before >= (after > 0 ? 0 : 1), "before", before, "at least ", after > 0 ? 0 : 1);
  check.that(before < series.rows() - after, "the number of rows of series", series.rows(),
             "more than before + after");
  const Index rows = series.rows() - before - after;
  const Index d = series.cols();
  Windows windows{Eigen::MatrixXd(rows, (before + after) * d), Eigen::MatrixXd(rows, d)};
  for (Index lag = 0; lag <= before + after; ++lag) {
    for (Index j = 0; j < d; ++j) {
      double* column = lag == before ? &windows.targets(0, j)
                                     : &windows.contexts(0, (lag < before ? lag : lag - 1) * d + j);
      for (Index i = 0; i < rows; ++i) column[i] = series(i + lag, j);
    }
  }
  return windows;
}

}  // namespace unnorm
