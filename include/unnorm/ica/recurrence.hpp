// Tells a recurring waveform, such as a heartbeat, from faults.
//
// Its rows are far along several sources at once, which independent sources do not explain. But a
// fault is either random, or confined to one line, as that of one channel is. Events that trace a
// curve, and the same curve each time, are a source of several dimensions, and the best evidence of
// the subspace that the other sources must be kept clear of.
#pragma once

#include <vector>

#include "unnorm/ica/screening.hpp"

namespace unnorm::detail {

/// The rows of the events among the far rows that recur. `white` whitens the central rows.
UNNORM_LAZY RowList recurring_rows(const Recording& recording, const RowList& far_rows,
                                   const AffineMap& white) {
  constexpr Index kLeastEvents = 5;
  constexpr std::size_t kMostCompared = 256;
  constexpr double kAlike = 0.9;                                // the cosine of two peaks
  const double width = std::sqrt(2 * recording.sources()) + 3;  // as for a line of far rows
  std::vector<RowList> curves;
  std::vector<Eigen::VectorXd> peaks;
  // With their margins the parts of a burst merge, and count as one event.
  for (const RowList& stretch : runs_of(with_margins(with_margins(far_rows)))) {
    RowList event(std::ranges::lower_bound(far_rows, stretch.front()),
                  std::ranges::upper_bound(far_rows, stretch.back()));
    if (event.size() < 3) continue;
    const PointSet<float> set = recording.points(event, white);
    Eigen::MatrixXd points(set.count, recording.sources());
    for (Index b = 0; b < set.blocks(); ++b) store_block(set.points[b], b, points);
    const Eigen::VectorXd squares = points.rowwise().squaredNorm();
    Index top = 0;
    squares.maxCoeff(&top);
    const Eigen::VectorXd peak = points.row(top).normalized();
    // Noise alone leaves a row half this far from its line.
    if ((squares - points.lazyProduct(peak).cwiseAbs2()).maxCoeff() < 4 * width * width) continue;
    curves.push_back(std::move(event));
    peaks.push_back(peak);
  }
  const std::size_t compared = std::min(peaks.size(), kMostCompared);
  RowList rows;
  for (std::size_t k = 0; k < curves.size(); ++k) {
    Index alike = 0;
    for (std::size_t other = 0; other < compared; ++other) {
      alike += peaks[k].dot(peaks[other]) > kAlike ? 1 : 0;
    }
    // Random peaks within two channels are alike one time in seven.
    if (alike < std::max<Index>(kLeastEvents, 2 * compared / 3)) continue;
    rows.insert(rows.end(), curves[k].begin(), curves[k].end());
  }
  return rows;
}

/// The screening of these rows, with such events among its central rows.
UNNORM_LAZY Screening with_recurring_events(const Recording& recording, const RowList& rows,
                                            Screening screening) {
  // Where a source is at rest, whitening stretches every event along it.
  if (screening.at_rest) return screening;
  const RowList events =
      with_margins(recurring_rows(recording, screening.far_rows, screening.white));
  if (events.empty()) return screening;
  screening.central =
      without(rows, without(without(rows, screening.central), without(events, screening.fills)));
  screening.far_rows = without(screening.far_rows, events);
  screening.white = dithered_whitening(recording, screening.central, screening.white);
  return screening;
}

}  // namespace unnorm::detail
