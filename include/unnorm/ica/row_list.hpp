// Sets of rows of a recording, and their runs and copies.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Rows of the recording, in rising order.
using RowList = std::vector<Index>;

/// The rows 0, …, count − 1.
inline RowList first_rows(Index count) {
  RowList rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The place of a row in a list that holds it.
inline Index position_of(const RowList& rows, Index row) {
  return std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
}

/// The rows that are not among `removed`.
inline RowList without(const RowList& rows, const RowList& removed) {
  RowList kept;
  kept.reserve(rows.size());
  std::set_difference(rows.begin(), rows.end(), removed.begin(), removed.end(),
                      std::back_inserter(kept));
  return kept;
}

/// The rows whose place in the list passes a test.
template <class Test>
RowList rows_where(const RowList& rows, const Test& test) {
  RowList kept;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    if (test(k)) kept.push_back(rows[k]);
  }
  return kept;
}

/// At most `count` of the rows, from all over the recording.
inline RowList subsample(const RowList& rows, Index count, Random& random) {
  RowList chosen = random.subsample(std::ssize(rows), count);
  for (Index& row : chosen) row = rows[row];
  return chosen;
}

/// Cuts a list into runs, in which at most `gap` rows are missing at a time.
inline std::vector<RowList> runs_of(const RowList& rows, Index gap = 0) {
  std::vector<RowList> runs;
  for (const Index row : rows) {
    if (runs.empty() || runs.back().back() + 1 + gap < row) runs.emplace_back();
    runs.back().push_back(row);
  }
  return runs;
}

/// For each far row, the size of its event: the far rows that follow one another with short gaps.
inline std::vector<Index> event_sizes(const RowList& rows) {
  constexpr Index kLongestGap = 4;  // An oscillating artefact is near for a few rows at a time.
  std::vector<Index> sizes;
  for (const RowList& event : runs_of(rows, kLongestGap)) {
    sizes.insert(sizes.end(), event.size(), std::ssize(event));
  }
  return sizes;
}

/// For each of these rows, how many of them are equal to it.
UNNORM_LAZY std::vector<Index> copy_counts(const DataView& X, const RowList& rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  for (Index j = 0; j < X.cols(); ++j) {
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const auto bits = std::bit_cast<std::uint64_t>(X(rows[k], j) + 0.0);  // −0 becomes 0
      hashes[k] = std::rotl((hashes[k] ^ bits) * 0x9E3779B97F4A7C15, 29);
    }
  }
  std::unordered_map<std::uint64_t, Index> seen(rows.size());
  for (const std::uint64_t hash : hashes) ++seen[hash];
  std::vector<Index> counts;
  counts.reserve(rows.size());
  for (const std::uint64_t hash : hashes) counts.push_back(seen[hash]);
  return counts;
}

}  // namespace unnorm::detail
