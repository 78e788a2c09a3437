// Tells the spikes of sources from the other far rows.
//
// A source's spikes lie on a line, its column of the mixing matrix, and are the best evidence of
// that column: for a source that is Gaussian or at rest between them, the only evidence. Faults can
// lie on a line too, such as those of one channel. So a line becomes a column only if the central
// rows, whose sources are already fitted, lose no more likelihood by it than chance explains. If
// they allow more lines than there are sources, the choice among those is a guess.
#pragma once

#include "unnorm/ica/far_lines.hpp"
#include "unnorm/ica/marginals.hpp"
#include "unnorm/ica/pair_search.hpp"

namespace unnorm::detail {

/// Roughly the log-likelihood that the sources unmixing · z of white points z gain over Gaussians.
UNNORM_LAZY double nats_of(const Eigen::MatrixXd& unmixing, PointSet<float> set, int threads) {
  apply(unmixing.rowwise().normalized(), set, threads);
  set.points.back().bottomRows(set.blocks() * kBlockRows - set.count).setZero();
  double total = 0;
  for (Index i = 0; i < unmixing.rows(); ++i) {
    // The contrast is of second order, and the logarithm keeps it from overstating large values.
    total += set.total_weight * std::log1p(characteristic_nats(set, i, i, 0) / set.total_weight);
  }
  return total;
}

/// The reflection that takes a vector to the axis j, up to its sign, and moves other axes least.
UNNORM_LAZY Eigen::MatrixXd reflection_to_axis(Eigen::VectorXd vector, Index j) {
  vector[j] += std::copysign(vector.norm(), vector[j]);
  vector.normalize();
  return Eigen::MatrixXd::Identity(vector.size(), vector.size()) -
         2 * vector.lazyProduct(vector.transpose());
}

/// The far rows that lie on no source's line.
struct UnexplainedRows {
  RowList rows;
  /// Those of each line that could have been a source's, had other lines not been taken first.
  std::vector<RowList> competing_lines{};
};

/// Changes `map` so that lines of far rows become the axes of sources.
UNNORM_LAZY UnexplainedRows align_with_spikes(const Recording& recording,
                                              const Screening& screening, AffineMap& map) {
  constexpr Index kSpareLines = 8;  // Lines beyond so many more than the sources have few votes.
  const Index size = recording.sources();
  Random random(0, "typical rows");
  // Lesser spikes would dominate the contrast, so the outermost hundredth of the rows is left out.
  const RowList some = subsample(screening.central, 4096, random);
  const std::vector<float> radii = radii_of(recording, some, map);
  const float edge = quantile(radii, 0.99);
  const PointSet<float> typical =
      recording.points(rows_where(some, [&](Index k) { return radii[k] <= edge; }), map);
  AffineMap centred = map;  // The lines meet where skewed sources rest, which is not at their mean.
  for (Index j = 0; j < size; ++j) centred.offset[j] -= location(typical, j).median;
  LineFinder finder(recording, screening.far_rows, centred);

  struct State {
    Eigen::MatrixXd unmixing;
    Eigen::VectorXd open;  // 1 for each source that has no line yet
    double nats = -1;      // negative until it is needed
  };
  // Makes the line the axis of an open source, and returns true, if the central rows allow it.
  const auto align = [&](State& state, const Line& line) {
    const Eigen::VectorXd column = state.unmixing * line.direction;
    const Eigen::VectorXd fresh = column.cwiseProduct(state.open);
    if (fresh.norm() * line.length < finder.width()) return false;  // in the earlier lines' span
    // The open sources are rotated, and the others are sheared to remove the line from them.
    Index j = 0;
    fresh.cwiseAbs().maxCoeff(&j);
    const Eigen::MatrixXd reflection = reflection_to_axis(fresh, j);
    const Eigen::MatrixXd rotated = product(reflection, state.unmixing, 1);
    const Eigen::MatrixXd sheared =
        rotated - (column - fresh).lazyProduct(rotated.row(j)) / reflection.row(j).dot(fresh);
    const double when_rotated = nats_of(rotated, typical, recording.threads);
    const double when_sheared = nats_of(sheared, typical, recording.threads);
    // The loss is for one source, and a rotation changes at least two. A shear that changes the
    // contrast in either direction has mixed sources.
    const double loss =
        std::max(state.nats - when_rotated, 0.0) / 2 + std::abs(when_rotated - when_sheared);
    if (!(loss <= nats_by_chance(size) + 0.02 * state.nats / static_cast<double>(size)))
      return false;
    state = {sheared, state.open, when_sheared};
    state.open[j] = 0;
    return true;
  };
  State first{Eigen::MatrixXd::Identity(size, size), Eigen::VectorXd::Ones(size)};
  State current = first;
  UnexplainedRows left{screening.far_rows};
  for (Index k = 0; k < size + kSpareLines; ++k) {
    const Line line = finder.next();
    if (line.rows.empty()) continue;
    if (first.nats < 0)
      current.nats = first.nats = nats_of(first.unmixing, typical, recording.threads);
    if (align(current, line)) {
      left.rows = without(left.rows, line.rows);
    } else if (State alone = first; line.votes > 2.5 && (screening.at_rest || align(alone, line))) {
      left.competing_lines.push_back(line.rows);  // Fewer than three events may line up by chance.
    }
  }
  map = map.then(current.unmixing);
  return left;
}

}  // namespace unnorm::detail
