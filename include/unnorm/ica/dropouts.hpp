// Finds dropouts: runs of rows in which a channel is stuck at one value. Their rows need not be far
// from the others, so only the exact repetition shows them.
#pragma once

#include "unnorm/ica/row_list.hpp"

namespace unnorm::detail {

/// Whether a run has more repeats than the runs around it make plausible. Discrete and coarsely
/// rounded channels repeat by nature, so the chance of a repeat is learned from the neighbours, by
/// Laplace's rule of succession. `starts` holds the first row of each run, and then the row count.
inline bool is_stuck(const DataView& X, Index column, const RowList& starts, Index run,
                     double least_chance) {
  constexpr Index kNeighbours = 32;  // on each side: few, since a slow wave lingers at its peaks
  const Index first = std::max<Index>(run - kNeighbours, 0);
  const Index last = std::min(run + 1 + kNeighbours, std::ssize(starts) - 1);
  const Index length = starts[run + 1] - starts[run];
  double changes = 0;
  double repeats = 0;
  // A common value repeats more often than the others, so it is judged by its own runs if they are
  // too many to be dropouts themselves.
  for (const bool own_value : {true, false}) {
    changes = repeats = 0;
    for (Index other = first; other < last; ++other) {
      if (other == run || (own_value && X(starts[other], column) != X(starts[run], column)))
        continue;
      changes += 1;
      repeats += static_cast<double>(starts[other + 1] - starts[other] - 1);
    }
    if (4 * changes >= kNeighbours) break;
  }
  double chance = 1;
  for (Index row = 1; row < length && chance >= least_chance; ++row) {
    repeats += 1;
    chance *= repeats / (repeats + changes + 1);
  }
  return chance < least_chance;
}

/// The rows in which a column is stuck.
inline RowList stuck_rows(const DataView& X, Index column) {
  RowList starts{0};
  X.visit([&](auto x) {
    // No run of under 6 rows is ever unlikely enough, and a longer one holds such a pair of rows.
    bool repeats = false;
    for (Index row = 3; row < X.rows(); row += 3) repeats |= x(row, column) == x(row - 3, column);
    for (Index row = 1; repeats && row < X.rows(); ++row) {
      if (x(row, column) != x(row - 1, column)) starts.push_back(row);
    }
  });
  if (starts.size() == 1) return {};
  starts.push_back(X.rows());
  // About one faultless recording in a thousand has a run this unlikely.
  const double least_chance = 1e-3 / static_cast<double>(X.rows() * X.cols());
  RowList stuck;
  for (Index run = 0; run + 1 < std::ssize(starts); ++run) {
    if (starts[run + 1] - starts[run] < 6 || !is_stuck(X, column, starts, run, least_chance))
      continue;
    for (Index row = starts[run]; row < starts[run + 1]; ++row) stuck.push_back(row);
  }
  // A channel that is still in three quarters of the rows is at rest between events.
  return 4 * std::ssize(stuck) < 3 * X.rows() ? stuck : RowList{};
}

/// The rows in which no column is stuck.
inline RowList rows_outside_dropouts(const DataView& X, int threads) {
  std::vector<RowList> stuck(static_cast<std::size_t>(X.cols()));
  parallel_for(X.cols(), threads, [&](Index j, int) { stuck[j] = stuck_rows(X, j); });
  RowList rows = first_rows(X.rows());
  for (const RowList& removed : stuck) {
    if (!removed.empty()) rows = without(rows, removed);
  }
  return rows;
}

}  // namespace unnorm::detail
