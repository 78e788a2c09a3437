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

/// In a short recording, sampling error can put the fixed point so far from the sources that the
/// pair search cannot reach them. Subsamples have different errors, so this restarts from several.
UNNORM_LAZY AffineMap best_restart(const Recording& recording, const RowList& rows, AffineMap best,
                                   double nats, Index tries, Random& random) {
  Monitor silent;
  for (Index attempt = 0; attempt < tries; ++attempt) {
    const RowList part = subsample(rows, 2 * std::ssize(rows) / 3, random);
    const std::optional<AffineMap> local = whitened_on(recording, part, best);
    if (!local) continue;
    Eigen::MatrixXd rotation = random_rotation(recording.sources(), random);
    fixed_point(recording.points(part, *local), rotation, recording.threads, silent);
    const AffineMap map = best.then(rotation);
    const ScoredRotation found = search_pairs(recording.points(rows, map), recording.threads);
    if (!clearly_better(found.nats, nats)) continue;
    best = map.then(found.rotation);
    nats = found.nats;
  }
  return best;
}

/// Unmixes these rows, which `white` whitens. It begins on a small subsample, which
/// grows while more than one source is too close to Gaussian in it. A cancelled start is merely a
/// poorer one.
UNNORM_LAZY AffineMap starting_map(const Recording& recording, const RowList& rows,
                                   const AffineMap& white, std::uint64_t seed, Monitor& monitor) {
  constexpr Index kFewRows = 4096;
  constexpr Index kEnoughRows = 32768;
  const Index size = recording.sources();
  if (size == 1) return white;
  Random random(seed, "ICA start");
  AffineMap map = white.then(random_rotation(size, random));

  const auto clear_nats = static_cast<double>(30 + 6 * size);  // about 3 times what chance gives
  Index count = std::max(kFewRows, 4 * size * size);
  bool ambiguous = true;
  for (;; count = std::max(4 * count, kEnoughRows)) {
    const bool all = 2 * count > std::ssize(rows);
    const RowList chosen = all ? rows : subsample(rows, count, random);
    const std::optional<AffineMap> local = whitened_on(recording, chosen, map);
    if (!local && !all) continue;  // the subsample missed a sparse source
    map = local.value_or(map);
    const PointSet<float> points = recording.points(chosen, map);
    Eigen::MatrixXd rotation = Eigen::MatrixXd::Identity(size, size);
    const Eigen::VectorXd nats = fixed_point(points, rotation, recording.threads, monitor);
    map = map.then(rotation);
    ambiguous = (nats.array() < clear_nats).count() > 1;
    if (monitor.cancelled()) return map;
    if (all || (count >= kEnoughRows && !ambiguous)) break;
  }
  const RowList few = subsample(rows, kFewRows, random);
  const ScoredRotation found = search_pairs(recording.points(few, map), recording.threads);
  constexpr Index kRestartWork = 1 << 17;  // rows times sources squared, over all tries
  const Index tries =
      ambiguous ? std::min<Index>(12, kRestartWork / (std::ssize(rows) * size * size)) : 0;
  return best_restart(recording, few, map.then(found.rotation), found.nats, tries, random);
}

}  // namespace unnorm::detail
