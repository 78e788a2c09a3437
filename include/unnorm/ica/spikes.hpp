// Tells the spikes of sources from the other far rows.
//
// A source's spikes lie on a line, its column of the mixing matrix, and are the best evidence of
// that column: for a source that is Gaussian or at rest between them, the only evidence. Faults can
// lie on a line too, such as those of one channel. So a line becomes a column only if the bulk of
// the data, whose sources are already fitted, has nothing against it.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/ica/far_lines.hpp"
#include "unnorm/ica/marginals.hpp"
#include "unnorm/ica/pair_search.hpp"

namespace unnorm::detail {

/// Roughly the log-likelihood that the sources unmixing · z of white points z gain over Gaussians.
UNNORM_LAZY double nats_of(const Eigen::MatrixXd& unmixing, PointSet<float> set, int threads) {
  apply(unmixing.rowwise().normalized(), set, threads);
  set.points.back().bottomRows(set.blocks() * kBlockRows - set.count).setZero();
  const ModeContrast contrast;
  double total = 0;
  for (Index i = 0; i < unmixing.rows(); ++i) {
    // The contrast is of second order, and the logarithm keeps it from overstating large values.
    total += set.total_weight * std::log1p(contrast.nats(set, i, i, 0) / set.total_weight);
  }
  return total;
}

/// The reflection that takes a vector to the axis j, up to its sign, and moves other axes least.
UNNORM_LAZY Eigen::MatrixXd reflection_to_axis(Eigen::VectorXd vector, Index j) {
  vector[j] += std::copysign(vector.norm(), vector[j]);
  vector.normalize();
  return Eigen::MatrixXd::Identity(vector.size(), vector.size()) - 2 * vector * vector.transpose();
}

/// Turns the sources of `frame` to the lines of the far rows, and returns the rows on no such line.
UNNORM_LAZY RowList follow_spikes(const Recording& recording, const Bulk& bulk, Frame& frame) {
  constexpr Index kSpareLines = 8;  // Lines beyond so many more than the sources have few votes.
  RowList others = bulk.far_rows;
  const Index size = recording.sources();
  Random random(0, "typical rows");
  // The bulk's lesser spikes would sway the contrast, so its outermost hundredth is left out.
  const RowList some = subsample(bulk.rows, 4096, random);
  const std::vector<float> radii = radii_of(recording, some, frame);
  const float edge = quantile(radii, 0.99);
  const PointSet<float> typical =
      recording.points(rows_where(some, [&](Index k) { return radii[k] <= edge; }), frame);
  Frame centred = frame;  // The lines meet where skewed sources rest, which is not at their mean.
  for (Index j = 0; j < size; ++j) centred.offset[j] -= location(typical, j).median;
  LineFinder finder(recording, bulk.far_rows, centred);
  const std::vector<Line> lines = finder.lines(size + kSpareLines);
  if (lines.empty()) return others;
  Eigen::MatrixXd unmixing = Eigen::MatrixXd::Identity(size, size);
  double nats = nats_of(unmixing, typical, recording.threads);
  Eigen::VectorXd open = Eigen::VectorXd::Ones(size);  // 1 for each source that has no line yet
  for (const Line& line : lines) {
    const Eigen::VectorXd column = unmixing * line.direction;
    const Eigen::VectorXd fresh = column.cwiseProduct(open);
    if (fresh.norm() * line.length < finder.width()) continue;  // in the earlier lines' span
    // The open sources turn so that the line is one of them. The others lose their leak of it.
    Index j = 0;
    fresh.cwiseAbs().maxCoeff(&j);
    const Eigen::MatrixXd reflection = reflection_to_axis(fresh, j);
    const Eigen::MatrixXd turned = reflection * unmixing;
    const Eigen::MatrixXd sheared =
        turned - (column - fresh) * turned.row(j) / reflection.row(j).dot(fresh);
    // A shear that changes the shape of the bulk's sources either way mixes them.
    const double when_turned = nats_of(turned, typical, recording.threads);
    const double when_sheared = nats_of(sheared, typical, recording.threads);
    // The loss is for each source, and a turn changes at least two.
    const double loss =
        std::max(nats - when_turned, 0.0) / 2 + std::abs(when_turned - when_sheared);
    if (!(loss <= nats_by_chance(size) + 0.02 * nats / static_cast<double>(size))) continue;
    unmixing = sheared;
    nats = when_sheared;
    open[j] = 0;
    others = without(others, line.rows);
  }
  frame = frame.then(unmixing);
  return others;
}

}  // namespace unnorm::detail
