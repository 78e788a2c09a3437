// One side of the contrast, data or noise, laid out for the kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/noise/any_noise.hpp"
#include "unnorm/stats/column_profile.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// Points in blocks, each with its log-density under the noise.
template <Real Scalar>
struct PointSet {
  Index count = 0;
  std::vector<Block<Scalar>> points;
  std::vector<Column<Scalar>> log_noise;
  std::vector<Column<Scalar>> weights;  ///< Empty when all are 1; otherwise 0 in padding rows.
  double total_weight = 0;
  bool in_groups = false;  ///< Whether the points within a block may depend on each other.
  /// To save memory, this many blocks after the stored ones are drawn anew whenever they are read.
  Index redrawn_blocks = 0;
  std::function<void(Index block, Block<Scalar>& points, Column<Scalar>& log_noise)> redraw;
  /// Among ranks, `count` and the blocks are this rank's, and `total_weight` is that of all.
  Part part{};

  /// Room for this many points of weight 1. The blocks are allocated by whoever fills them.
  explicit PointSet(Index rows)
      : count(rows),
        points(block_count(rows)),
        log_noise(block_count(rows)),
        total_weight(static_cast<double>(rows)) {}

  Index blocks() const { return std::ssize(points) + redrawn_blocks; }
  const Ranks& ranks() const { return part.ranks; }
  /// The number of points on all ranks.
  Index total() const { return part.all(count); }
  /// The blocks that those would fill.
  Index total_blocks() const { return part.is_spread() ? block_count(part.total) : blocks(); }

  /// Makes these points that part of a larger set, in which each has a mean weight of 1.
  void join(Part place) {
    part = std::move(place);
    if (part.is_spread()) total_weight = static_cast<double>(part.total);
  }

  Index rows_in(Index block) const { return rows_in_block(count, block); }

  /// How many of the points are in memory, and so can be read one by one.
  Index stored() const { return std::min(count, std::ssize(points) * kBlockRows); }
  Scalar operator()(Index row, Index j) const {
    return points[row / kBlockRows](row % kBlockRows, j);
  }
  double weight(Index row) const {
    return weights.empty() ? 1 : weights[row / kBlockRows][row % kBlockRows];
  }
};

/// Points that several batches may hold.
template <Real Scalar>
using SharedPoints = std::shared_ptr<const PointSet<Scalar>>;

template <Real Scalar>
SharedPoints<Scalar> shared(PointSet<Scalar> set) {
  return std::make_shared<const PointSet<Scalar>>(std::move(set));
}

/// The chosen points, without their weights.
template <Real Scalar>
PointSet<Scalar> gather_points(const PointSet<Scalar>& set, const std::vector<Index>& chosen) {
  PointSet<Scalar> few(std::ssize(chosen));
  for (Index b = 0; b < few.blocks(); ++b) {
    few.points[b].resize(Eigen::NoChange, set.points.front().cols());
    for (Index i = 0; i < kBlockRows; ++i) {
      const Index from = chosen[std::min(b * kBlockRows + i, few.count - 1)];
      few.points[b].row(i) = set.points[from / kBlockRows].row(from % kBlockRows);
      few.log_noise[b][i] = set.log_noise[from / kBlockRows][from % kBlockRows];
    }
  }
  return few;
}

/// The number of variables, which a rank without points learns from the others.
template <Real Scalar>
Index columns_of(const PointSet<Scalar>& set) {
  const Index own = set.points.empty() ? 0 : set.points.front().cols();
  return static_cast<Index>(set.ranks().reduced(static_cast<double>(own), Reduction::max));
}

/// `gather_points` with those that the other ranks choose, as a set that each rank holds whole.
template <Real Scalar>
PointSet<Scalar> gather_all_points(const PointSet<Scalar>& set, const std::vector<Index>& chosen) {
  if (!set.part.is_spread()) return gather_points(set, chosen);
  Eigen::MatrixXd rows(std::ssize(chosen), chosen.empty() ? 0 : 1 + set.points.front().cols());
  for (Index k = 0; const Index i : chosen) {
    for (Index j = 1; j < rows.cols(); ++j) rows(k, j) = set(i, j - 1);
    rows(k++, 0) = set.log_noise[i / kBlockRows][i % kBlockRows];
  }
  rows = set.ranks().stacked(std::move(rows));
  PointSet<Scalar> all(rows.rows());
  for (Index b = 0; b < all.blocks(); ++b) {
    DataView(rows).middle_cols(1, rows.cols() - 1).load(b, all.points[b]);
    for (Index i = 0; i < kBlockRows; ++i)
      all.log_noise[b][i] =
          static_cast<Scalar>(rows(std::min(b * kBlockRows + i, all.count - 1), 0));
  }
  return all;
}

/// The stored values of one variable.
template <Real Scalar>
ColumnProfile column_profile(const PointSet<Scalar>& set, Index j) {
  std::vector<double> values(set.stored());
  for (Index i = 0; i < set.stored(); ++i) values[i] = set(i, j);
  return ColumnProfile(std::move(values));
}

/// Gives the points these weights, scaled to this total. A point of weight 0 becomes a copy of
/// another, so that neither model nor noise need be defined at it.
template <Real Scalar>
void set_weights(PointSet<Scalar>& set, const Eigen::VectorXd& weights, double total) {
  std::vector<Index> heaviest(set.count > 0 ? 1 : 0);
  const double most = set.count > 0 ? weights.maxCoeff(heaviest.data()) : 0;
  if (most == 0) heaviest.clear();
  const PointSet<Scalar> sound = gather_all_points(set, heaviest);
  const double sum = set.ranks().reduced(weights.sum());
  set.total_weight = total;
  set.weights.assign(set.blocks(), Column<Scalar>::Zero());
  for (Index row = 0; row < set.blocks() * kBlockRows; ++row) {
    const Index b = row / kBlockRows;
    const Index i = row % kBlockRows;
    if (row < set.count && weights[row] > 0) {
      set.weights[b][i] = static_cast<Scalar>(weights[row] / sum * total);
    } else {
      set.points[b].row(i) = sound.points[0].row(0);
      set.log_noise[b][i] = sound.log_noise[0][0];
    }
  }
}

/// Up to `most` of the stored points, without weights, that stand for them all.
template <Real Scalar>
SharedPoints<Scalar> thinned(const PointSet<Scalar>& set, Index most) {
  Eigen::VectorXd weights(set.weights.empty() ? 0 : set.stored());
  for (Index i = 0; i < weights.size(); ++i) weights[i] = set.weight(i);
  Random random(0, "thinning");
  const Part part = Part::of(set.ranks(), set.stored(), !set.weights.empty());
  return shared(gather_all_points(set, resample(weights, set.stored(), most, random, part)));
}

/// The set itself in one process. Among ranks it is up to `most` points of it, which each holds.
template <Real Scalar>
SharedPoints<Scalar> held_by_each(const SharedPoints<Scalar>& set, Index most) {
  return set->part.is_spread() ? thinned(*set, most) : set;
}

/// A full block of points that stand for a set, each as often as the others.
template <Real Scalar>
Block<double> typical_points(const PointSet<Scalar>& set) {
  const auto few = thinned(set, kBlockRows);
  Block<double> points(kBlockRows, few->points.front().cols());
  for (Index i = 0; i < kBlockRows; ++i) {
    points.row(i) = few->points[0].row(i % few->count).template cast<double>();
  }
  return points;
}

/// A copy of X, with its log-densities still to be set.
template <Real Scalar>
PointSet<Scalar> copy_points(const DataView& X, int threads) {
  PointSet<Scalar> set(X.rows());
  parallel_for(set.blocks(), threads, [&](Index b, int) { X.load(b, set.points[b]); });
  set.join(X.part());
  return set;
}

/// A copy of X, with every log-density 0.
template <Real Scalar>
PointSet<Scalar> plain_points(const DataView& X, int threads = 1) {
  PointSet<Scalar> set = copy_points<Scalar>(X, threads);
  for (Column<Scalar>& values : set.log_noise) values.setZero();
  return set;
}

/// A copy of X with its log-densities under the noise.
template <Real Scalar>
PointSet<Scalar> copy_points(const DataView& X, const AnyNoise<Scalar>& noise, int threads) {
  PointSet<Scalar> set = copy_points<Scalar>(X, threads);
  parallel_for(set.blocks(), threads,
               [&](Index b, int) { noise.log_density(set.points[b], set.log_noise[b]); });
  return set;
}

/// A copy of X with the given log-densities.
template <Real Scalar>
PointSet<Scalar> copy_points(const DataView& X, const Eigen::VectorXd& log_noise, int threads) {
  PointSet<Scalar> set = plain_points<Scalar>(X, threads);
  for (Index b = 0; b < set.blocks(); ++b) {
    set.log_noise[b].head(set.rows_in(b)) =
        log_noise.segment(b * kBlockRows, set.rows_in(b)).template cast<Scalar>();
  }
  return set;
}

/// `count` draws from the noise. Draws for different purposes are independent.
template <Real Scalar>
PointSet<Scalar> draw_points(const AnyNoise<Scalar>& noise, Index count, std::uint64_t seed,
                             std::string_view purpose, int threads, Index first_block = 0) {
  PointSet<Scalar> set(count);
  parallel_for(set.blocks(), threads, [&](Index b, int) {
    Random random(seed, purpose, first_block + b);
    noise.draw(random, set.points[b], set.log_noise[b]);
  });
  return set;
}

/// Refuses a point at which the noise's log-density is not finite.
template <Real Scalar>
void check_noise_covers(const Check& check, std::string_view points, const PointSet<Scalar>& set) {
  for (Index b = 0; b < std::ssize(set.points); ++b) {
    if (all_finite(set.log_noise[b])) continue;
    for (Index i = 0; i < set.rows_in(b); ++i) {
      if (is_finite(set.log_noise[b][i])) continue;
      check.refuse("the noise has log-density ", set.log_noise[b][i], " at row ",
                   check.row(b * kBlockRows + i), " of ", points,
                   ", but its density must be positive and finite there; use noise that covers it");
    }
  }
}

/// The same for rows that are not copied.
template <Real Scalar>
void check_noise_covers(const Check& check, std::string_view points, const AnyNoise<Scalar>& noise,
                        const DataView& X) {
  PointSet<Scalar> set(X.rows());
  Block<Scalar> block;
  for (Index b = 0; b < X.blocks(); ++b) {
    X.load(b, block);
    noise.log_density(block, set.log_noise[b]);
  }
  check_noise_covers(check, points, set);
}

/// The number of noise points that a ratio ν stands for: νT, rounded, and at least 1.
UNNORM_LAZY Index noise_count(const Check& check, double noise_ratio, double rows, Index dimension,
                              int ranks = 1) {
  constexpr double kMaxNumbers = 0x1p31;
  check.positive("options.noise_ratio", noise_ratio);
  const double count = std::max(1.0, std::round(noise_ratio * rows));
  const double most = kMaxNumbers * ranks / static_cast<double>(dimension + 1);
  check.that(count <= most, "options.noise_ratio", noise_ratio, "at most ", most / rows,
             " here: the noise may hold up to 2^31 numbers");
  return static_cast<Index>(count);
}

}  // namespace unnorm::detail
