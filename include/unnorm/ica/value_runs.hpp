// A column as runs of equal values.
#pragma once

#include <vector>

#include "unnorm/core/data_view.hpp"

namespace unnorm::detail {

/// Runs in order. Those of other ranks have positions before 0, or past this rank's rows.
struct ValueRuns {
  static constexpr Index kNeighbours = 32;  ///< Few, since a slow wave lingers at its peaks.
  std::vector<double> values;
  std::vector<Index> starts{0};  ///< The first row of each, and then the end of the last.

  Index size() const { return std::ssize(values); }
  Index length(Index run) const { return starts[run + 1] - starts[run]; }

  void append(double value, Index rows) {
    if (values.empty() || values.back() != value) {
      values.push_back(value);
      starts.push_back(starts.back());
    }
    starts.back() += rows;
  }

  /// These runs between the outer ones of the other ranks, so that each is whole, and has the
  /// neighbours that it would have in one process.
  UNNORM_LAZY ValueRuns among(const Ranks& ranks) const {
    const Index shared = std::min(size(), 2 * (kNeighbours + 2));
    Eigen::MatrixXd outer(shared, 3);
    for (Index k = 0; k < shared; ++k) {
      const Index run = 2 * k < shared ? k : size() - shared + k;
      outer(k, 0) = ranks.rank();
      outer(k, 1) = values[run];
      outer(k, 2) = static_cast<double>(length(run));
    }
    outer = ranks.stacked(std::move(outer));
    ValueRuns all;
    Index k = 0;
    for (; k < outer.rows() && outer(k, 0) < ranks.rank(); ++k)
      all.append(outer(k, 1), static_cast<Index>(outer(k, 2)));
    const Index before = all.starts.back();
    for (Index run = 0; run < size(); ++run) all.append(values[run], length(run));
    for (k += shared; k < outer.rows(); ++k)
      all.append(outer(k, 1), static_cast<Index>(outer(k, 2)));
    for (Index& start : all.starts) start -= before;
    return all;
  }
};

}  // namespace unnorm::detail
