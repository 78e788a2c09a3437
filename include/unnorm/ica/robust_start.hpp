// A start that survives both faulty rows and sources that live in their spikes.
#pragma once

#include <utility>

#include "unnorm/ica/start.hpp"
#include "unnorm/ica/verdict.hpp"

namespace unnorm::detail {

/// A source that rests at one value between its spikes can be added to another without changing
/// most rows, so a start made without the spikes cannot tell. The spikes themselves can: this takes
/// from each source its median ratio to the resting one.
UNNORM_LAZY std::optional<Frame> without_leaks(const Recording& recording, const Frame& frame) {
  const PointSet<float> sources = recording.points(recording.all_rows(), frame);
  const Index size = recording.sources();
  const auto at = [&](Index row, Index j) {
    return sources.points[row / kBlockRows](row % kBlockRows, j);
  };
  std::vector<Location> locations;
  for (Index j = 0; j < size; ++j) locations.push_back(location(sources, j));
  Eigen::MatrixXd shear = Eigen::MatrixXd::Identity(size, size);
  for (Index j = 0; j < size; ++j) {
    if (locations[j].spread > 0.1) continue;  // The frame gives the bulk a variance of 1.
    RowList spikes;
    for (Index row = 0; row < sources.count; ++row) {
      if (std::abs(at(row, j) - locations[j].median) > 2) spikes.push_back(row);
    }
    for (Index i = 0; i < size && !spikes.empty(); ++i) {
      if (i == j) continue;
      std::vector<float> ratios;
      for (const Index row : spikes) {
        ratios.push_back((at(row, i) - locations[i].median) / (at(row, j) - locations[j].median));
      }
      shear(i, j) = -middle_value(ratios);
    }
  }
  if (shear.isIdentity() || !(std::abs(shear.determinant()) > 0.5)) return std::nullopt;
  return frame.then(shear);
}

/// The frame turned towards the directions of the suspects, if they ask for that. Each has one
/// vote, so many spikes outweigh a few larger faults.
UNNORM_LAZY std::optional<Frame> by_vote(const Recording& recording, const RowList& suspects,
                                         const Frame& frame) {
  const Eigen::MatrixXd distant = points_beyond(recording.points(suspects, frame), 0);
  const Eigen::MatrixXd rotation = align_spikes(distant.rowwise().normalized(), 0.25);
  if (rotation.isIdentity()) return std::nullopt;
  return frame.then(rotation);
}

/// The likeliest of several starts, made without the suspects and with them.
UNNORM_LAZY Verdict robust_start(const Recording& recording, std::uint64_t seed,
                                 const ProgressCallback& progress) {
  const Bulk bulk = find_bulk(recording);
  const RowList rows = recording.all_rows();
  const Frame frame =
      starting_frame(recording, without(rows, bulk.suspects), bulk.white, seed, progress);
  if (bulk.suspects.empty()) return {frame};
  Verdict best = judge(recording, bulk, frame);
  const auto consider = [&](const std::optional<Frame>& other) {
    if (!other) return;
    Verdict verdict = judge(recording, bulk, *other);
    if (verdict.beats(best)) best = std::move(verdict);
  };
  // A spiky source may show in the suspects alone.
  consider(starting_frame(recording, rows, Frame::identity(recording.sources()), seed, progress));
  consider(by_vote(recording, bulk.suspects, frame));
  if (const std::optional<Frame> tight = without_leaks(recording, best.frame)) {
    return judge(recording, bulk, *tight);
  }
  return best;
}

}  // namespace unnorm::detail
