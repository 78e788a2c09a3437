// Noise from a product of source densities, with almost no sampling error of its own.
//
// When the noise equals the model, it enters the gradient of NCE only through means of functions of
// two sources. So the p² points are an orthogonal-array Latin hypercube (Tang, 1993): each source
// takes each of p² quantiles once, and each pair of sources fills a p × p grid. Little noise then
// does the work of much.
#pragma once

#include <numeric>
#include <vector>

#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica/density_table.hpp"

namespace unnorm::detail {

/// The quantiles of a density at (n + ½) / count, for n = 0, …, count − 1.
inline std::vector<float> quantiles(const SourceDensity& density, Index count) {
  const Column<double> masses = cell_masses(density);
  const KnotGrid& grid = density.grid;
  std::vector<float> result(static_cast<std::size_t>(count + simd::kLanes<double>));
  simd::Packet<double> lanes{};
  for (Index lane = 0; lane < simd::kLanes<double>; ++lane) lanes[lane] = static_cast<double>(lane);
  const auto total = static_cast<double>(count);
  double below = 0;
  for (Index k = 0, n = 0; n < count; below += masses[k++]) {
    const Index end = k + 2 == KnotGrid::kKnots
                          ? count
                          : std::min(count, Index{std::lround((below + masses[k]) * total)});
    // Within a cell u is exponential. Invert that from the denser end, where it is well posed.
    const double rise = log_warped_density(density, k + 1) - log_warped_density(density, k);
    const Index anchor = rise > 0 ? k + 1 : k;
    const double rate = (rise > 0 ? std::max(rise, 1e-9) : std::min(rise, -1e-9)) / grid.step;
    const double factor = rate / std::exp(log_warped_density(density, anchor));
    const double at_anchor = rise > 0 ? below + masses[k] : below;
    for (; n < end; n += simd::kLanes<double>) {
      const auto share = (lanes + (static_cast<double>(n) + 0.5)) / total;
      const auto left = simd::max(simd::broadcast(-1 + 1e-12), factor * (share - at_anchor));
      const auto u = grid.warped(anchor) + simd::log1p(left) / rate;
      const auto s = grid.centre + grid.scale * simd::times_sign(simd::exp(simd::abs(u)) - 1, u);
      for (Index lane = 0; lane < simd::kLanes<double>; ++lane) {
        result[n + lane] = static_cast<float>(s[lane]);
      }
    }
    n = end;
  }
  result.resize(static_cast<std::size_t>(count));
  return result;
}

/// The side p of an array of about `points` points: a prime, and at least the number of sources.
inline Index array_side(Index points, Index sources) {
  Index side = std::max({Index{std::lround(std::sqrt(points))}, sources, Index{2}});
  for (Index divisor = 2; divisor * divisor <= side; ++divisor) {
    if (side % divisor != 0) continue;
    ++side;
    divisor = 1;
  }
  return side;
}

/// Fills a set of side² points. In point (a, b), source j lies in stratum (a + j b) mod p, under a
/// random order of its own, and b picks the quantile within the stratum.
UNNORM_LAZY void draw_stratified(const std::vector<SourceDensity>& densities, Index side,
                                 std::uint64_t seed, int threads, PointSet<float>& set) {
  for (Block<float>& block : set.points) block.resize(Eigen::NoChange, std::ssize(densities));
  parallel_for(std::ssize(densities), threads, [&](Index j, int) {
    const std::vector<float> values = quantiles(densities[j], set.count);
    std::vector<Index> strata(static_cast<std::size_t>(side));
    std::iota(strata.begin(), strata.end(), 0);
    std::vector<Index> places = strata;
    Random random(seed, "strata", j);
    random.shuffle(strata);
    random.shuffle(places);
    const auto entry = [&](std::size_t point) -> float& {
      return set.points[point / kBlockRows].col(j).data()[point % kBlockRows];
    };
    for (Index b = 0; b < side; ++b) {
      for (Index a = 0, stratum = j * b % side; a < side; ++a) {
        entry(b * side + a) = values[strata[stratum] * side + places[b]];
        if (++stratum == side) stratum = 0;
      }
    }
    for (Index point = set.count; point < set.blocks() * kBlockRows; ++point) {
      entry(point) = entry(set.count - 1);
    }
  });
}

}  // namespace unnorm::detail
