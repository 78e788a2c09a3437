// The body of a recording, apart from its far rows.
#pragma once

#include <algorithm>
#include <iterator>
#include <utility>

#include "unnorm/ica/spikes.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The rows that are not among `removed`.
inline RowList without(const RowList& rows, const RowList& removed) {
  RowList kept;
  std::set_difference(rows.begin(), rows.end(), removed.begin(), removed.end(),
                      std::back_inserter(kept));
  return kept;
}

/// The body of the data, and the rows far from it.
struct Bulk {
  Frame white;                 ///< Whitens all the other rows.
  RowList suspects{};          ///< At most a twentieth of the rows.
  std::vector<float> radii{};  ///< The length of every row in that frame.
};

/// The length of each of these rows in a frame.
UNNORM_LAZY std::vector<float> radii_of(const Recording& recording, const RowList& rows,
                                        const Frame& frame) {
  const PointSet<float> points = recording.points(rows, frame);
  std::vector<float> all(rows.size());
  parallel_for(points.blocks(), recording.threads, [&](Index b, int) {
    const Column<float> radii = points.points[b].rowwise().norm();
    std::copy_n(radii.data(), points.rows_in(b), &all[b * kBlockRows]);
  });
  return all;
}

/// Many faults in one place widen the whitening until none of them is far. So the search begins in
/// a frame that whitens only the inner part of a subsample.
UNNORM_LAZY Frame inner_frame(const Recording& recording, const RowList& rows) {
  Frame white = Frame::identity(recording.sources());
  Random random(0, "inner rows");
  const RowList some = subsample(rows, std::max<Index>(4096, 100 * recording.sources()), random);
  if (std::ssize(some) < 40 * recording.sources()) return white;
  const std::vector<float> radii = radii_of(recording, some, white);
  const float limit = quantile(radii, 0.94);
  RowList inner;
  for (std::size_t k = 0; k < some.size(); ++k) {
    if (radii[k] < limit) inner.push_back(some[k]);
  }
  if (2 * inner.size() < some.size()) return white;  // most rows are equally long
  const std::optional<Frame> frame = whitened_on(recording, inner, white);
  // Trimming narrows any data a little. Only a collapse is a sign of faults.
  return frame && frame->unmixing.squaredNorm() > 3 + 1.5 * static_cast<double>(recording.sources())
             ? *frame
             : white;
}

/// Sets far rows aside and whitens the rest, again and again, since outliers hide lesser ones.
UNNORM_LAZY Bulk find_bulk(const Recording& recording) {
  const RowList rows = recording.all_rows();
  Bulk bulk{Frame::identity(recording.sources())};
  for (int pass = 0;; ++pass) {
    bulk.radii = radii_of(recording, rows, pass == 0 ? inner_frame(recording, rows) : bulk.white);
    const double limit = std::max<double>(quantile(bulk.radii, 0.95),
                                          middle_value(bulk.radii) + usual_reach(std::ssize(rows)));
    RowList distant;
    std::copy_if(rows.begin(), rows.end(), std::back_inserter(distant),
                 [&](Index row) { return bulk.radii[row] > limit; });
    if (10 * distant.size() <= 11 * bulk.suspects.size() || pass == 5) return bulk;
    const std::optional<Frame> white = whitened_on(recording, without(rows, distant), bulk.white);
    if (!white) return bulk;  // a source lives in the far rows alone
    bulk.white = *white;
    bulk.suspects = std::move(distant);
  }
}

}  // namespace unnorm::detail
