// A cheap estimate of the sources, near enough for NCE to finish.
#pragma once

#include "unnorm/core/progress.hpp"
#include "unnorm/ica/fixed_point.hpp"
#include "unnorm/ica/pair_search.hpp"

namespace unnorm::detail {

UNNORM_LAZY Eigen::MatrixXd random_rotation(Index size, Random& random) {
  Eigen::MatrixXd normal(size, size);
  random.fill_normal(normal);
  return nearest_orthogonal(normal);
}

/// In a short recording, chance can put the best skewness and kurtosis so far from the sources that
/// no pair shows their modes. Each part of the rows errs differently, so this starts from several.
UNNORM_LAZY Frame best_restart(const Recording& recording, const RowList& rows, Frame best,
                               double nats, Index tries, Random& random) {
  Monitor silent;
  for (Index attempt = 0; attempt < tries; ++attempt) {
    const RowList part = subsample(rows, 2 * std::ssize(rows) / 3, random);
    const std::optional<Frame> local = whitened_on(recording, part, best);
    if (!local) continue;
    Eigen::MatrixXd rotation = random_rotation(recording.sources(), random);
    fixed_point(recording.points(part, *local), rotation, recording.threads, silent);
    const Frame frame = best.then(rotation);
    const Turn turn = search_pairs(recording.points(rows, frame), recording.threads);
    if (!clearly_better(turn.nats, nats)) continue;
    best = frame.then(turn.rotation);
    nats = turn.nats;
  }
  return best;
}

/// Unmixes these rows, which are white in the frame `white`. It begins on a small subsample, which
/// grows while more than one source is too faint in it. A cancelled start is merely a poorer one.
UNNORM_LAZY Frame starting_frame(const Recording& recording, const RowList& rows,
                                 const Frame& white, std::uint64_t seed, Monitor& monitor) {
  constexpr Index kFewRows = 4096;
  constexpr Index kEnoughRows = 32768;
  const Index size = recording.sources();
  if (size == 1) return white;
  Random random(seed, "ICA start");
  Frame frame = white.then(random_rotation(size, random));

  const auto clear_nats = static_cast<double>(30 + 6 * size);
  Index count = std::max(kFewRows, 4 * size * size);
  bool faint = true;
  for (;; count = std::max(4 * count, kEnoughRows)) {
    const bool all = 2 * count > std::ssize(rows);
    const RowList chosen = all ? rows : subsample(rows, count, random);
    const std::optional<Frame> local = whitened_on(recording, chosen, frame);
    if (!local && !all) continue;  // the subsample missed a sparse source
    frame = local.value_or(frame);
    const PointSet<float> points = recording.points(chosen, frame);
    Eigen::MatrixXd rotation = Eigen::MatrixXd::Identity(size, size);
    const Eigen::VectorXd nats = fixed_point(points, rotation, recording.threads, monitor);
    frame = frame.then(rotation);
    faint = (nats.array() < clear_nats).count() > 1;
    if (monitor.cancelled()) return frame;
    if (all || (count >= kEnoughRows && !faint)) break;
  }
  const RowList few = subsample(rows, kFewRows, random);
  const Turn turn = search_pairs(recording.points(few, frame), recording.threads);
  constexpr Index kRestartWork = 1 << 17;  // rows times sources squared, over all tries
  const Index tries =
      faint ? std::min<Index>(12, kRestartWork / (std::ssize(rows) * size * size)) : 0;
  return best_restart(recording, few, frame.then(turn.rotation), turn.nats, tries, random);
}

}  // namespace unnorm::detail
