// Screens a recording for far rows, with a whitening that those rows cannot distort.
//
// Many outliers in one place widen an ordinary whitening until none of them is far (masking). So,
// as in the minimum covariance determinant (Rousseeuw and Van Driessen, 1999), the whitening is
// first concentrated on the central rows, and then refitted to all that are not far from them.
#pragma once

#include "unnorm/ica/fault_chain.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The rows of a recording, by kind.
struct Screening {
  RowList central;       ///< The central rows: neither far nor within a burst of far rows.
  AffineMap white;       ///< Whitens the central rows.
  RowList far_rows{};    ///< Among the rows that vary, at most a tenth.
  RowList fills{};       ///< Outer rows with many copies, such as zeros written for lost rows.
  bool at_rest = false;  ///< Whether most rows repeat, or the whitening adds noise.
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

/// The length of the image of each of these rows.
UNNORM_LAZY std::vector<float> radii_of(const Recording& recording, const RowList& rows,
                                        const AffineMap& map) {
  return lengths_of(recording.points(rows, map), recording.threads);
}

/// The expected excess of the largest radius over the median one, among `count` whitened rows of
/// sources with exponential tails.
inline double expected_excess(Index count) {
  return 1 + 0.8 * std::log(count);
}

/// `map`, followed by the whitening of these rows. A source that is constant in all of them has no
/// variance to scale, so noise is added, at a hundredth of their median radius.
UNNORM_LAZY AffineMap dithered_whitening(const Recording& recording, const RowList& rows,
                                         AffineMap map) {
  std::optional<AffineMap> white = whitened_on(recording, rows, map);
  if (!white) {
    const double length = middle_value(radii_of(recording, rows, map));
    map.dither = AffineMap::identity(recording.sources()).matrix * std::max(0.01 * length, 1e-5);
    white = whitened_on(recording, rows, map);
  }
  return white.value_or(map);
}

/// A row with this many copies is no coincidence among rows that otherwise do not repeat.
inline constexpr Index kManyCopies = 8;

/// Those of the outer rows that have many copies among them.
UNNORM_LAZY RowList fills_among(const DataView& X, const RowList& outer) {
  const std::vector<Index> copies = copy_counts(X, outer);
  return rows_where(outer, [&](Index k) { return copies[k] >= kManyCopies; });
}

/// The rows with few copies that differ enough from the row before. Others may be a dropout.
UNNORM_LAZY RowList varying_rows(const Recording& recording, const RowList& rows) {
  constexpr float kLeastStep = 0.2F;  // of the median. In 2 dimensions, 3% are shorter by chance.
  const AffineMap map = AffineMap::identity(recording.sources());
  RowList before = rows;
  for (Index& row : before) row = std::max<Index>(row - 1, 0);
  PointSet<float> moves = recording.points(rows, map);
  const PointSet<float> from = recording.points(before, map);
  for (Index b = 0; b < moves.blocks(); ++b) moves.points[b] -= from.points[b];
  const std::vector<float> steps = lengths_of(moves, recording.threads);
  const float least = kLeastStep * middle_value(steps);
  const std::vector<Index> copies = copy_counts(recording.data, rows);
  return rows_where(rows, [&](Index k) { return copies[k] < kManyCopies && steps[k] >= least; });
}

/// Widens each run of rows by its own length on both sides, to cover a burst's onset and decay.
inline RowList with_margins(const RowList& rows) {
  RowList wider;
  for (const RowList& run : runs_of(rows)) {
    const Index margin = std::ssize(run) - 1;
    Index row = std::max(run.front() - margin, wider.empty() ? 0 : wider.back() + 1);
    while (row <= run.back() + margin) wider.push_back(row++);
  }
  return wider;
}

/// Screens these rows, which are the ones that the recording was whitened on.
UNNORM_LAZY Screening screen_rows(const Recording& recording, const RowList& rows) {
  constexpr double kConcentrated = 0.75;  // This withstands faults in the other quarter.
  constexpr double kLeastCentral = 0.9;   // A smaller share could hold no event of a sparse source.
  const Index size = recording.sources();
  Random random(0, "bulk");
  RowList some = subsample(rows, std::max<Index>(2048, 50 * size), random);
  Screening screening{some, AffineMap::identity(size)};
  // Rows in one place would draw the concentration to themselves, unless such rows are the rule.
  const RowList varying = varying_rows(recording, some);
  const bool continuous = 2 * varying.size() > some.size();
  if (continuous) some = varying;
  const auto trim = [&](double share, double excess, int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::vector<float> radii = radii_of(recording, some, screening.white);
      const double limit = std::max<double>(quantile(radii, share), middle_value(radii) + excess);
      RowList inner = rows_where(some, [&](Index k) { return radii[k] <= limit; });
      if (inner == screening.central) return;
      screening = {inner, dithered_whitening(recording, inner, screening.white)};
    }
  };
  if (std::ssize(some) >= 20 * size) trim(kConcentrated, 0, 3);  // Fewer could lose their rank.
  const double excess = expected_excess(std::ssize(rows));
  trim(kLeastCentral, excess, 5);

  const std::vector<float> usual = radii_of(recording, some, screening.white);
  const std::vector<float> radii = radii_of(recording, rows, screening.white);
  const double edge = quantile(usual, kLeastCentral);
  const RowList outer = rows_where(rows, [&](Index k) { return continuous && radii[k] > edge; });
  RowList fills = fills_among(recording.data, outer);
  const double limit = std::max(edge, middle_value(usual) + excess);
  RowList far_rows = without(rows_where(rows, [&](Index k) { return radii[k] > limit; }), fills);
  if (far_rows.empty() && fills.empty()) return {rows, AffineMap::identity(size)};

  // The other rows of a burst would distort the start too. To find whole bursts, a far row counts
  // as a certain fault, and any other as weak evidence against one.
  const RowList others = without(rows, fills);
  std::vector<float> log_ratios(others.size(), -1);
  for (const Index row : far_rows) log_ratios[position_of(others, row)] = 100;
  RowList quiet = without(others, with_margins(likeliest_faults(others, log_ratios, far_rows)));
  if (2 * quiet.size() <= others.size()) quiet = without(others, far_rows);
  const AffineMap white = dithered_whitening(recording, quiet, screening.white);
  return {quiet, white, far_rows, fills, !continuous || white.dither.cols() > 0};
}

}  // namespace unnorm::detail
