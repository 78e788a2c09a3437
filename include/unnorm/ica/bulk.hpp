// Splits a recording into its bulk and its far rows, by a whitening that the far rows cannot bend.
//
// Many outliers in one place widen an ordinary whitening until none of them is far. So, as in the
// minimum covariance determinant (Rousseeuw and Van Driessen, 1999), the whitening is first
// concentrated on the inner rows, and then takes in all that are not far from them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "unnorm/ica/fault_chain.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The ordinary rows of a recording.
struct Bulk {
  RowList rows;        ///< Neither far nor within a burst of far rows.
  Frame white;         ///< Whitens those rows.
  RowList far_rows{};  ///< Among the rows that vary, at most a tenth.
  RowList fills{};     ///< Outer rows with many copies, such as zeros written for lost rows.
};

/// The length of each point.
UNNORM_LAZY std::vector<float> lengths_of(const PointSet<float>& set, int threads) {
  std::vector<float> all(static_cast<std::size_t>(set.count));
  parallel_for(set.blocks(), threads, [&](Index b, int) {
    const Column<float> lengths = set.points[b].rowwise().norm();
    std::copy_n(lengths.data(), set.rows_in(b), &all[b * kBlockRows]);
  });
  return all;
}

/// The length of each of these rows in a frame.
UNNORM_LAZY std::vector<float> radii_of(const Recording& recording, const RowList& rows,
                                        const Frame& frame) {
  return lengths_of(recording.points(rows, frame), recording.threads);
}

/// About how much longer than the median one the longest of `count` white rows is, if the sources
/// have exponential tails.
inline double usual_reach(Index count) {
  return 1 + 0.8 * std::log(count);
}

/// The radius that is `reach` beyond the median one, or that holds this share if that is larger.
inline double radius_limit(const std::vector<float>& radii, double share, double reach) {
  return std::max<double>(quantile(radii, share), middle_value(radii) + reach);
}

/// Whitens the rows, from a frame in which none is far. A source that is at rest in all of them has
/// no variance to scale, so it is given a floor of noise, at a hundredth of their length.
UNNORM_LAZY Bulk whitened_bulk(const Recording& recording, RowList rows, Frame frame) {
  std::optional<Frame> white = whitened_on(recording, rows, frame);
  if (!white) {
    const double length = middle_value(radii_of(recording, rows, frame));
    frame.dither = Frame::identity(recording.sources()).unmixing * std::max(0.01 * length, 1e-5);
    white = whitened_on(recording, rows, frame);
  }
  return {std::move(rows), white.value_or(frame)};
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

/// A row with this many copies is no coincidence among rows that otherwise do not repeat.
inline constexpr Index kManyCopies = 8;

/// The rows that have few copies, and move on from the row before. The others may be a dropout.
UNNORM_LAZY RowList varying_rows(const Recording& recording, const RowList& rows) {
  constexpr float kLeastStep = 0.2F;  // of the median. In 2 dimensions, 3% are shorter by chance.
  const Frame frame = Frame::identity(recording.sources());
  RowList before = rows;
  for (Index& row : before) row = std::max<Index>(row - 1, 0);
  PointSet<float> moves = recording.points(rows, frame);
  const PointSet<float> from = recording.points(before, frame);
  for (Index b = 0; b < moves.blocks(); ++b) moves.points[b] -= from.points[b];
  const std::vector<float> steps = lengths_of(moves, recording.threads);
  const float least = kLeastStep * middle_value(steps);
  const std::vector<Index> copies = copy_counts(recording.data, rows);
  return rows_where(rows, [&](Index k) { return copies[k] < kManyCopies && steps[k] >= least; });
}

/// Widens each run of rows by its own length on both sides, where a burst swells and dies away.
inline RowList with_margins(const RowList& rows) {
  RowList wider;
  for (const RowList& run : runs_of(rows)) {
    const Index margin = std::ssize(run) - 1;
    Index row = std::max(run.front() - margin, wider.empty() ? 0 : wider.back() + 1);
    while (row <= run.back() + margin) wider.push_back(row++);
  }
  return wider;
}

/// The bulk of these rows, which are white in the identity frame.
UNNORM_LAZY Bulk find_bulk(const Recording& recording, const RowList& rows) {
  constexpr double kCore = 0.75;      // The concentration withstands faults in the other quarter.
  constexpr double kLeastNear = 0.9;  // With more far rows, the bulk of sparse sources is empty.
  const Index size = recording.sources();
  Random random(0, "bulk");
  RowList some = subsample(rows, std::max<Index>(2048, 50 * size), random);
  Bulk bulk{some, Frame::identity(size)};
  // Rows in one place would draw the concentration to themselves, unless such rows are the rule.
  const RowList varying = varying_rows(recording, some);
  const bool continuous = 2 * varying.size() > some.size();
  if (continuous) some = varying;
  const auto trim = [&](double share, double reach, int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::vector<float> radii = radii_of(recording, some, bulk.white);
      const double limit = radius_limit(radii, share, reach);
      RowList inner = rows_where(some, [&](Index k) { return radii[k] <= limit; });
      if (inner == bulk.rows) return;
      bulk = whitened_bulk(recording, std::move(inner), bulk.white);
    }
  };
  if (std::ssize(some) >= 20 * size) trim(kCore, 0, 3);  // Fewer rows would collapse by chance.
  const double reach = usual_reach(std::ssize(rows));
  trim(kLeastNear, reach, 5);

  const std::vector<float> usual = radii_of(recording, some, bulk.white);
  const std::vector<float> radii = radii_of(recording, rows, bulk.white);
  const double edge = quantile(usual, kLeastNear);
  const RowList outer = rows_where(rows, [&](Index k) { return continuous && radii[k] > edge; });
  const std::vector<Index> copies = copy_counts(recording.data, outer);
  RowList fills = rows_where(outer, [&](Index k) { return copies[k] >= kManyCopies; });
  const double limit = radius_limit(usual, kLeastNear, reach);
  RowList far_rows = without(rows_where(rows, [&](Index k) { return radii[k] > limit; }), fills);
  if (far_rows.empty() && fills.empty()) return {rows, Frame::identity(size)};

  // The near rows of a burst would bend the start as well. Each is weak evidence against a fault.
  const RowList others = without(rows, fills);
  std::vector<float> log_ratios(others.size(), -1);
  for (const Index row : far_rows) log_ratios[position_of(others, row)] = 100;
  RowList quiet = without(others, with_margins(likeliest_faults(others, log_ratios, far_rows)));
  if (2 * quiet.size() <= others.size()) quiet = without(others, far_rows);
  bulk = whitened_bulk(recording, std::move(quiet), bulk.white);
  return {std::move(bulk.rows), std::move(bulk.white), std::move(far_rows), std::move(fills)};
}

}  // namespace unnorm::detail
