// A start that outliers cannot spoil, and the rows that are not outliers.
//
// Each row comes either from the independent sources or from a wide spherical Cauchy distribution,
// which stands for any fault. This mixture is fitted by classification EM: the sources' densities
// are fitted to the inliers, and then the rows are labelled anew, singly and as bursts
// (fault_chain.hpp). EM finds only the nearest optimum, so it begins from a fit to the bulk of the
// rows (bulk.hpp) and to the spikes that agree with that (spikes.hpp).
#pragma once

#include <algorithm>
#include <numbers>
#include <utility>
#include <vector>

#include "unnorm/ica/determinant.hpp"
#include "unnorm/ica/product_model.hpp"
#include "unnorm/ica/spikes.hpp"
#include "unnorm/ica/start.hpp"

namespace unnorm::detail {

/// The far rows that make a burst long. Shorter events, such as heartbeats, are judged row by row.
inline constexpr Index kLongBurst = 20;

/// The log-density of a fault at each of these rows, in the coordinates of the identity frame.
UNNORM_LAZY std::vector<float> log_fault_densities(const Recording& recording, const RowList& rows,
                                                   const Frame& white) {
  // The scale is in deviations of the inliers. A stretch that is only twice as loud is no fault.
  constexpr double kScale = 5;
  const auto size = static_cast<double>(recording.sources());
  const double power = (size + 1) / 2;
  const double log_peak = std::lgamma(power) - power * std::log(std::numbers::pi) -
                          size * std::log(kScale) + log_abs_det(white.unmixing);
  std::vector<float> values = radii_of(recording, rows, white);
  for (float& value : values) {
    value = static_cast<float>(log_peak - power * std::log(1 + value * value / (kScale * kScale)));
  }
  return values;
}

/// The first outliers of EM: the far rows that must not lend the densities the very tails that
/// would explain them. They are copies, rows of long bursts, and rows far along many sources.
UNNORM_LAZY RowList suspects_among(const Recording& recording, const RowList& far_rows,
                                   const Frame& frame, double reach) {
  if (far_rows.empty()) return {};
  const PointSet<float> set = recording.points(far_rows, frame);
  const std::vector<Index> sizes = event_sizes(far_rows);
  const std::vector<Index> copies = copy_counts(recording.data, far_rows);
  return rows_where(far_rows, [&](Index k) {
    const auto point = set.points[k / kBlockRows].row(k % kBlockRows).array();
    const Index along = (point.abs() > static_cast<float>(reach)).count();
    return copies[k] > 1 || sizes[k] >= kLongBurst || (along > 1 && 2 * along >= point.size());
  });
}

/// EM's labelling: the far rows that are likelier faults on their own, and the long bursts.
inline RowList outliers_among(const RowList& rows, const std::vector<float>& log_ratios,
                              const RowList& far_rows, const RowList& previous) {
  RowList outliers;
  for (const RowList& run : runs_of(likeliest_faults(rows, log_ratios, previous))) {
    const auto is_far = [&](Index row) { return contains(far_rows, row); };
    const bool burst = std::count_if(run.begin(), run.end(), is_far) >= kLongBurst;
    std::copy_if(run.begin(), run.end(), std::back_inserter(outliers), [&](Index row) {
      return burst || (is_far(row) && log_ratios[position_of(rows, row)] > std::log(rows.size()));
    });
  }
  return outliers;
}

/// Rough sources, and the rows to fit them to.
struct RobustStart {
  Frame frame;
  RowList inliers;
};

/// The start for these rows, which are white in the identity frame.
UNNORM_LAZY RobustStart robust_start(const Recording& recording, const RowList& all_rows,
                                     std::uint64_t seed, Monitor& monitor) {
  constexpr int kMaxSteps = 4;  // Later steps move only rows that either state explains.
  const Bulk bulk = find_bulk(recording, all_rows);
  const RowList rows = without(all_rows, bulk.fills);
  Frame frame = starting_frame(recording, bulk.rows, bulk.white, seed, monitor);
  const auto undithered = [&] {
    return Frame{frame.unmixing, frame.offset, frame.dither.leftCols(0)};
  };
  if (bulk.far_rows.empty()) return {undithered(), rows};
  const RowList off_lines = follow_spikes(recording, bulk, frame);
  // A Laplace source's farthest value is about 0.7 times the usual reach.
  RowList outliers =
      suspects_among(recording, off_lines, frame, 0.7 * usual_reach(std::ssize(rows)));

  const Frame white = whitened_bulk(recording, without(rows, outliers), bulk.white).white;
  const std::vector<float> faults = log_fault_densities(recording, rows, white);
  const auto log_volume = static_cast<float>(log_abs_det(frame.unmixing));
  PointSet<float> sources = recording.points(rows, frame);
  Marginals marginals;
  for (int step = 0; step < kMaxSteps; ++step) {
    marginals.fit(recording.points(without(rows, outliers), frame), IcaDensity::learned,
                  recording.threads);
    ProductModel<float>(marginals.densities).set_as_noise(sources, recording.threads);
    std::vector<float> log_ratios = faults;
    for (Index k = 0; k < sources.count; ++k) {
      log_ratios[k] -= sources.log_noise[k / kBlockRows][k % kBlockRows] + log_volume;
    }
    RowList next = outliers_among(rows, log_ratios, bulk.far_rows, outliers);
    if (next == outliers || 2 * next.size() > rows.size()) break;
    outliers = std::move(next);
    if (outliers.empty()) break;
  }
  return {undithered(), without(rows, outliers)};
}

}  // namespace unnorm::detail
