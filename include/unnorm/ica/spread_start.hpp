// The start of ICA on rows that are spread over ranks. The search for it reads rows in their order
// and many times over, so all ranks run it on one bounded sample of stretches. Each then tells its
// own outliers by the densities of that sample.
#pragma once

#include "unnorm/ica/outliers.hpp"

namespace unnorm::detail {

/// Those of this rank's rows that lie in stretches spread evenly over all ranks' rows.
inline RowList stretches_of(const RowList& rows, const Part& part, Index wanted) {
  constexpr Index kStretch = 256;  // long enough to show a burst
  if (part.total <= wanted) return rows;
  const Index period = part.total / (wanted / kStretch);
  return rows_where(rows, [&](Index k) { return (part.first + k) % period < kStretch; });
}

/// Those of `rows` that are no outliers by the sound rows of the sample, which `start` has.
UNNORM_LAZY RowList inliers_by_sample(const Recording& recording, const RowList& all_rows,
                                      Index total, const Recording& sample,
                                      const RobustStart& start) {
  const AffineMap white = dithered_whitening(sample, start.inliers, start.map);
  const std::vector<float> usual = radii_of(sample, start.inliers, white);
  const double edge = quantile(usual, 0.9);
  const double limit = std::max(edge, middle_value(usual) + expected_excess(total));
  const std::vector<float> radii = radii_of(recording, all_rows, white);
  const RowList outer =
      rows_where(all_rows, [&](Index k) { return start.has_fills && radii[k] > edge; });
  const RowList fills = fills_among(recording.data, outer);
  const RowList far_rows =
      without(rows_where(all_rows, [&](Index k) { return radii[k] > limit; }), fills);
  RowList rows = without(all_rows, fills);
  if (far_rows.empty()) return rows;

  Marginals marginals;
  marginals.fit(sample.points(start.inliers, start.map), IcaDensity::learned, sample.threads);
  PointSet<float> sources = recording.points(rows, start.map);
  const std::vector<float> log_ratios = fault_log_ratios(
      log_fault_densities(recording, rows, white), marginals, start.map, sources, sample.threads);
  const RowList suspects =
      rows_where(far_rows, [&](Index k) { return log_ratios[position_of(rows, far_rows[k])] > 0; });
  return without(rows, by_majority(recording.data,
                                   outliers_among(rows, log_ratios, far_rows, suspects), far_rows));
}

/// As `robust_start`. The inliers are among this rank's rows.
UNNORM_LAZY RobustStart spread_start(const Recording& recording, const RowList& rows,
                                     std::uint64_t seed, Monitor& monitor) {
  const Ranks& ranks = recording.data.ranks();
  const Part part = Part::of(ranks, std::ssize(rows));
  const Index wanted =
      std::clamp<Index>((Index{1} << 24) / recording.data.cols(), 1 << 14, 1 << 16);
  const Eigen::MatrixXd stacked = recording.data.gather_all(stretches_of(rows, part, wanted));
  const DataView view(stacked);
  const Recording sample{view, recording.whitening, recording.threads};
  RobustStart start = robust_start(sample, first_rows(stacked.rows()), seed, monitor);
  const auto is_inlier = [&](Index k) {
    return std::ranges::binary_search(start.inliers, part.first + k);
  };
  start.inliers = part.total <= wanted
                      ? rows_where(rows, is_inlier)
                      : inliers_by_sample(recording, rows, part.total, sample, start);
  return start;
}

}  // namespace unnorm::detail
