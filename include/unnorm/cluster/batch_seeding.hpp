// Greedy k-means++ for wide rows. One pass over the data for each centre would wait for memory, so
// a pass tries many candidates, and a share of them become centres.
#pragma once

#include <numeric>
#include <vector>

#include "unnorm/cluster/points.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm::detail {

/// The choice of first centres among wide Points.
template <Real Scalar>
class BatchSeeding {
 public:
  /// Draws so many candidates for each centre.
  BatchSeeding(const Points<Scalar>& points, Index trials)
      : points_(points),
        trials_(trials),
        gaps_(Eigen::VectorXd::Constant(points.rows(), kFar)),
        captures_(static_cast<std::size_t>((points.rows() - 1) / kStretch + 1)) {}

  /// k rows. They repeat only if fewer than k are distinct.
  Centers run(Index k, Random& random) {
    Centers centers(points_.cols(), k);
    Eigen::VectorXd masses(points_.rows());
    for (Index found = 0; found < k;) {
      for (Index i = 0; i < masses.size(); ++i) masses[i] = points_.weight(i) * gaps_[i];
      if (masses.sum() == 0) {
        points_.copy_row(0, &centers(0, found++));
        continue;
      }
      // The gaps that the candidates are drawn by must not change much within a batch.
      const Index wanted = std::min({1 + found / 4, k - found, kMostCandidates / trials_});
      const Index tiles = (wanted * trials_ - 1) / RoundedTiles::kRows + 1;
      std::vector<Index> candidates(found == 0 ? 1 : tiles * RoundedTiles::kRows);
      const DiscreteDistribution by_mass(masses);
      for (Index& row : candidates) row = by_mass.draw(random);
      find_captures(candidates);
      for (const Index chosen : choose(std::ssize(candidates), wanted)) {
        points_.copy_row(candidates[chosen], &centers(0, found++));
      }
    }
    return centers;
  }

 private:
  static constexpr Index kStretch = 512;  // one task, whose rounded rows stay in cache
  static constexpr Index kMostCandidates = 512;
  static constexpr double kFar = 0x1p120;

  /// A row that lies nearer to a candidate than to the centres so far.
  struct Capture {
    int row;  // within its stretch
    int candidate;
    double square;
  };

  /// Those of one stretch, by candidate.
  struct Captures {
    std::vector<Capture> all;
    std::vector<Index> ends;
  };

  void find_captures(const std::vector<Index>& candidates) {
    const RoundedRows& rounded = points_.rounded();
    const Index count = std::ssize(candidates);
    RoundedTiles tiles(count, rounded);
    Centers exact(points_.cols(), count);
    for (Index t = 0; t < count; ++t) {
      tiles.set(t, rounded, candidates[t]);
      points_.copy_row(candidates[t], &exact(0, t));
    }
    const int threads = points_.threads(points_.cols());
    PerThread<Eigen::MatrixXf> scratch(threads);
    parallel_for(std::ssize(captures_), threads, [&](Index stretch, int thread) {
      const Index first = stretch * kStretch;
      std::vector<Index> rows(std::min(kStretch, points_.rows() - first));
      std::iota(rows.begin(), rows.end(), first);
      std::vector<Capture> found;
      Eigen::MatrixXf& squares = scratch.get(thread);
      for (Index tile = 0; tile < tiles.tiles(); ++tile) {
        tiles.measure(rounded, rows, tile, tile + 1, squares);
        const Index start = tile * RoundedTiles::kRows;
        for (int i = 0; i < std::ssize(rows); ++i) {
          const Index row = first + i;
          const auto gap = static_cast<float>(gaps_[row]);
          const auto test = [&](Index p) { return simd::load(&squares(p, i)) <= gap; };
          for_each_row(rows_where<RoundedTiles::kRows>(test), [&](Index p) {
            // The rounded square serves, unless it is so small that rounding could matter.
            const float blur = 64 * (rounded.rounding(row).slack + tiles.slacks()[start + p]);
            const double square = squares(p, i) > blur * blur
                                      ? squares(p, i)
                                      : points_.squared_distance(row, &exact(0, start + p));
            found.push_back({i, static_cast<int>(start + p), square});
          });
        }
      }
      sort_by_candidate(found, count, captures_[stretch]);
    });
  }

  static void sort_by_candidate(const std::vector<Capture>& found, Index count, Captures& out) {
    out.ends.assign(static_cast<std::size_t>(count + 1), 0);
    for (const Capture& capture : found) ++out.ends[capture.candidate];
    std::exclusive_scan(out.ends.begin(), out.ends.end(), out.ends.begin(), Index{0});
    out.all.resize(found.size());
    for (const Capture& capture : found) out.all[out.ends[capture.candidate]++] = capture;
  }

  /// Calls visit(row, square) for the captures of a candidate.
  template <class Visit>
  void for_each_capture(Index candidate, const Visit& visit) const {
    for (Index first = 0; const Captures& part : captures_) {
      for (Index i = candidate > 0 ? part.ends[candidate - 1] : 0; i < part.ends[candidate]; ++i) {
        visit(first + part.all[i].row, part.all[i].square);
      }
      first += kStretch;
    }
  }

  /// What the inertia falls by if a candidate becomes a centre.
  double gain(Index candidate) const {
    double sum = 0;
    for_each_capture(candidate, [&](Index row, double square) {
      sum += points_.weight(row) * std::max(gaps_[row] - square, 0.0);
    });
    return sum;
  }

  /// Up to `wanted` candidates, each the one that then gains most. Gains only fall as centres are
  /// added, so only the leader's is brought up to date.
  std::vector<Index> choose(Index count, Index wanted) {
    Eigen::VectorXd gains(count);
    parallel_for(count, points_.threads(8), [&](Index t, int) { gains[t] = gain(t); });
    // A batch ends early once its gains have collapsed, as when they all came from one far cluster.
    const double least = gains.maxCoeff() / 16;
    std::vector<Index> chosen;
    while (std::ssize(chosen) < wanted) {
      Index leader = 0;
      const double stale = gains.maxCoeff(&leader);
      if (!chosen.empty() && stale <= least) break;
      if (!chosen.empty() && (gains[leader] = gain(leader)) < stale) continue;
      for_each_capture(
          leader, [&](Index row, double square) { gaps_[row] = std::min(gaps_[row], square); });
      gains[leader] = 0;
      chosen.push_back(leader);
    }
    return chosen;
  }

  const Points<Scalar>& points_;
  Index trials_;
  Eigen::VectorXd gaps_;  // the squared distance from each row to the centres so far
  std::vector<Captures> captures_;
};

}  // namespace unnorm::detail
