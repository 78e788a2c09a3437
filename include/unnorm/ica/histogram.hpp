// One source, reduced to what a density fit needs: its share of points at each knot.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica/density_table.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

struct Histogram {
  KnotGrid grid;
  Column<double> knots;       ///< t at each knot.
  Column<double> log_widths;  ///< ln of the stretch of s that each knot stands for.
  Column<double> shares;      ///< Sum to 1.
  double count = 0;
  double bandwidth = 0;  ///< Of the smoothing, in u. Nothing narrower can be learned.
};

/// Where most of a source lies.
struct Location {
  float median = 0;
  float spread = 0;  ///< 70% of the points are this near the median.
};

/// Of one column, from a subsample.
inline Location location(const PointSet<float>& set, Index column) {
  std::vector<float> values;
  for (const Index row : Random(0, "grid").subsample(set.count, 1024)) {
    values.push_back(set.points[row / kBlockRows](row % kBlockRows, column));
  }
  const float median = middle_value(values);
  for (float& value : values) value = std::abs(value - median);
  return {median, quantile(values, 0.7)};
}

/// The least and the greatest value in a column.
UNNORM_LAZY std::pair<float, float> extremes(const PointSet<float>& set, Index column) {
  float lowest = kInfinity<float>;
  float highest = -kInfinity<float>;
  for (const Block<float>& block : set.points) {
    lowest = std::min(lowest, block.col(column).minCoeff());
    highest = std::max(highest, block.col(column).maxCoeff());
  }
  return {lowest, highest};
}

/// A grid over one column, with a margin in which the density can fall off.
inline KnotGrid grid_over(float lowest, float highest, double mean_size, const Location& middle) {
  constexpr double kMargin = 0.4;
  // A source that rests at one value has no quantile range to speak of.
  const double scale = std::max({double{middle.spread}, 0.1 * mean_size, 1e-30});
  const double below = std::log1p((middle.median - lowest) / scale) + kMargin;
  const double above = std::log1p((highest - middle.median) / scale) + kMargin;
  const double step = (below + above) / (KnotGrid::kKnots - 1);
  return {middle.median, scale, step, std::max<Index>(std::lround(below / step), 1)};
}

/// The same for each of the first `size` columns of the points of all ranks.
UNNORM_LAZY std::vector<KnotGrid> grids_over(const PointSet<float>& set, Index size, int threads) {
  Eigen::Matrix2Xd ends(2, size);
  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(size);
  const auto blocks = static_cast<double>(set.ranks().total(set.blocks()));
  parallel_for(size, threads, [&](Index j, int) {
    const auto [lowest, highest] = extremes(set, j);
    ends.col(j) << lowest, -highest;
    double mean_size = 0;
    for (const Block<float>& block : set.points)
      mean_size += block.col(j).cwiseAbs().mean() / blocks;
    sizes[j] = mean_size;
  });
  set.ranks().reduce(ends, Reduction::min);
  set.ranks().reduce(sizes);
  const SharedPoints<float> sample = set.part.is_spread() ? thinned(set, 1024) : nullptr;
  std::vector<KnotGrid> grids(size);
  parallel_for(size, threads, [&](Index j, int) {
    grids[j] = grid_over(static_cast<float>(ends(0, j)), static_cast<float>(-ends(1, j)), sizes[j],
                         location(sample ? *sample : set, j));
  });
  return grids;
}

/// Splits each point between its two knots, in proportion. The mean of a SourceDensity's logarithm
/// over the points is then exactly its sum over the knots.
inline Column<double> linear_binning(const PointSet<float>& set, Index column,
                                     const KnotGrid& grid) {
  Column<double> counts = Column<double>::Zero();
  Column<double> carried = Column<double>::Zero();  // from each cell to its right knot
  for (Index b = 0; b < set.blocks(); ++b) {
    Column<float> fractions;
    Column<float> cells;
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<float>) {
      simd::Packet<float> unused;
      const auto position = grid.position(simd::load(&set.points[b](i, column)), unused);
      const auto cell = KnotGrid::cell(position).value;
      simd::store(&cells[i], cell);
      simd::store(&fractions[i], position - cell);
    }
    for (Index i = 0, rows = set.rows_in(b); i < rows; ++i) {
      counts.data()[static_cast<int>(cells.data()[i])] += 1;
      carried.data()[static_cast<int>(cells.data()[i])] += fractions.data()[i];
    }
  }
  counts -= carried;
  counts.tail<KnotGrid::kKnots - 1>() += carried.head<KnotGrid::kKnots - 1>();
  return counts.max(0) / static_cast<double>(set.total());
}

/// The histogram of so many points, from their `linear_binning`, smoothed a little. Without that,
/// the likelihood of a hard edge or a discrete source would have no maximum, and the density would
/// be too sharp for the unmixing to move.
inline Histogram histogram(const Column<double>& shares, Index count, const KnotGrid& grid) {
  Histogram result;
  result.grid = grid;
  result.count = static_cast<double>(count);
  result.bandwidth = std::max(result.grid.step, 1 / std::sqrt(result.count));
  result.shares = shares;
  // Each pass of [1 2 1] / 4 adds half a cell's width squared to the variance.
  const long passes = std::lround(2 * std::pow(result.bandwidth / result.grid.step, 2));
  for (long pass = 0; pass < passes; ++pass) {
    constexpr Index kCells = KnotGrid::kKnots - 1;
    const Eigen::Array<double, kCells, 1> flow =
        (result.shares.tail<kCells>() - result.shares.head<kCells>()) / 4;
    result.shares.head<kCells>() += flow;
    result.shares.tail<kCells>() -= flow;
  }
  for (Index k = 0; k < KnotGrid::kKnots; ++k) {
    result.knots[k] = result.grid.standardised(k);
    result.log_widths[k] =
        std::abs(result.grid.warped(k)) + std::log(result.grid.step * result.grid.scale);
  }
  return result;
}

}  // namespace unnorm::detail
