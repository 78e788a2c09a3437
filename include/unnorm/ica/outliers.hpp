// A start that outliers cannot spoil, and the rows that are not outliers.
//
// Each row comes either from the independent sources or from a wide spherical Cauchy distribution,
// which stands for any fault. This mixture is fitted by classification EM: the sources' densities
// are fitted to the inliers, and then the rows are labelled anew, singly and as bursts
// (fault_chain.hpp). EM finds only the nearest optimum, so it begins from a fit to the central
// rows (screening.hpp) and to the spikes that agree with that (spikes.hpp).
#pragma once

#include <numbers>

#include "unnorm/ica/product_model.hpp"
#include "unnorm/ica/recurrence.hpp"
#include "unnorm/ica/spikes.hpp"
#include "unnorm/ica/start.hpp"
#include "unnorm/linalg/elimination.hpp"

namespace unnorm::detail {

/// The far rows that make a burst long. Shorter events, such as heartbeats, are judged row by row.
inline constexpr Index kLongBurst = 20;

/// The log-density of a fault at each of these rows, in whitened coordinates.
UNNORM_LAZY std::vector<float> log_fault_densities(const Recording& recording, const RowList& rows,
                                                   const AffineMap& white) {
  // The scale is in deviations of the inliers. A stretch that is only twice as loud is no fault.
  constexpr double kScale = 5;
  const auto size = static_cast<double>(recording.sources());
  const double power = (size + 1) / 2;
  const double log_peak = std::lgamma(power) - power * std::log(std::numbers::pi) -
                          size * std::log(kScale) + log_abs_det(white.matrix);
  std::vector<float> values = radii_of(recording, rows, white);
  for (float& value : values) {
    value = static_cast<float>(log_peak - power * std::log(1 + value * value / (kScale * kScale)));
  }
  return values;
}

/// The outliers that EM starts from: copies, rows of long bursts, and rows far along many sources.
/// If the densities were fitted to such rows, they would grow tails that explain them.
UNNORM_LAZY RowList initial_outliers(const Recording& recording, const RowList& far_rows,
                                     const AffineMap& map, double excess) {
  if (far_rows.empty()) return {};
  const PointSet<float> set = recording.points(far_rows, map);
  const std::vector<Index> sizes = event_sizes(far_rows);
  const std::vector<Index> copies = copy_counts(recording.data, far_rows);
  return rows_where(far_rows, [&](Index k) {
    const auto point = set.points[k / kBlockRows].row(k % kBlockRows).array();
    const Index along = (point.abs() > static_cast<float>(excess)).count();
    return copies[k] > 1 || sizes[k] >= kLongBurst || (along > 1 && 2 * along >= point.size());
  });
}

/// EM's labelling: the far rows that are likelier faults on their own, and the long bursts.
inline RowList outliers_among(const RowList& rows, const std::vector<float>& log_ratios,
                              const RowList& far_rows, const RowList& previous) {
  RowList outliers;
  for (const RowList& run : runs_of(likeliest_faults(rows, log_ratios, previous))) {
    const auto is_far = [&](Index row) { return std::ranges::binary_search(far_rows, row); };
    const bool burst = std::count_if(run.begin(), run.end(), is_far) >= kLongBurst;
    std::copy_if(run.begin(), run.end(), std::back_inserter(outliers), [&](Index row) {
      return burst || (is_far(row) && log_ratios[position_of(rows, row)] > std::log(rows.size()));
    });
  }
  return outliers;
}

/// The outliers without far rows of which most copies are inliers. Only the dither tells equal rows
/// apart, so they share the label of their majority.
UNNORM_LAZY RowList by_majority(const DataView& X, const RowList& outliers,
                                const RowList& far_rows) {
  const std::vector<Index> labelled = copy_counts(X, outliers);
  const std::vector<Index> copies = copy_counts(X, far_rows);
  return rows_where(outliers, [&](Index k) {
    return !std::ranges::binary_search(far_rows, outliers[k]) ||
           2 * labelled[k] > copies[position_of(far_rows, outliers[k])];
  });
}

/// ln of the odds that each row is a fault, from its log-density as one and from its sources.
UNNORM_LAZY std::vector<float> fault_log_ratios(std::vector<float> faults,
                                                const Marginals& marginals, const AffineMap& map,
                                                PointSet<float>& sources, int threads) {
  const auto log_volume = static_cast<float>(log_abs_det(map.matrix));
  ProductModel<float>(marginals.densities).set_as_noise(sources, threads);
  for (Index k = 0; k < sources.count; ++k)
    faults[k] -= sources.log_noise[k / kBlockRows][k % kBlockRows] + log_volume;
  return faults;
}

/// Rough sources, and the rows to fit them to.
struct RobustStart {
  AffineMap map;
  RowList inliers;
  bool has_fills = false;                          ///< As in Screening.
  std::vector<PointSet<float>> competing_lines{};  ///< The sources of those of UnexplainedRows.
};

/// The start for these rows, which are the ones that the recording was whitened on.
UNNORM_LAZY RobustStart robust_start(const Recording& recording, const RowList& all_rows,
                                     std::uint64_t seed, Monitor& monitor) {
  constexpr int kMaxSteps = 4;  // Later steps move only rows that either state explains.
  const Screening screening =
      with_recurring_events(recording, all_rows, screen_rows(recording, all_rows));
  const RowList rows = without(all_rows, screening.fills);
  AffineMap map = starting_map(recording, screening.central, screening.white, seed, monitor);
  const auto undithered = [&] { return AffineMap{map.matrix, map.offset, map.dither.leftCols(0)}; };
  if (screening.far_rows.empty()) return {undithered(), rows, !screening.fills.empty()};
  UnexplainedRows left = align_with_spikes(recording, screening, map);
  // A Laplace source's farthest value is about 0.7 times the expected excess.
  RowList outliers =
      initial_outliers(recording, left.rows, map, 0.7 * expected_excess(std::ssize(rows)));

  const AffineMap white = dithered_whitening(recording, without(rows, outliers), screening.white);
  const std::vector<float> faults = log_fault_densities(recording, rows, white);
  PointSet<float> sources = recording.points(rows, map);
  Marginals marginals;
  for (int step = 0; step < kMaxSteps; ++step) {
    marginals.fit(recording.points(without(rows, outliers), map), IcaDensity::learned,
                  recording.threads);
    const std::vector<float> log_ratios =
        fault_log_ratios(faults, marginals, map, sources, recording.threads);
    RowList next = outliers_among(rows, log_ratios, screening.far_rows, outliers);
    if (next == outliers || 2 * next.size() > rows.size()) break;
    outliers = std::move(next);
    if (outliers.empty()) break;
  }
  outliers = by_majority(recording.data, outliers, screening.far_rows);
  RobustStart start{undithered(), without(rows, outliers), !screening.fills.empty()};
  for (const RowList& line : left.competing_lines)
    start.competing_lines.push_back(recording.points(line, start.map));
  return start;
}

}  // namespace unnorm::detail
