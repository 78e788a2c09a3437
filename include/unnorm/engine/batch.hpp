// What every loss is computed on: rows of data, and the noise points that they are contrasted with.
// A mini-batch, a pilot sample and the whole data are each one Batch.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "unnorm/engine/alternatives.hpp"
#include "unnorm/engine/point_set.hpp"

namespace unnorm::detail {

/// Copies share their points. The batch is paired if each row has K noise points of its own. Noise
/// block b K + k then holds the k-th of them for each row of data block b. It may hold only the
/// last columns, and the others are those of the row.
///
/// A paired batch is local if it has `alternatives` in place of noise. Each row then has a term for
/// each variable, whose noise points differ from the row in that variable alone.
template <Real Scalar>
struct Batch {
  SharedPoints<Scalar> data{};
  SharedPoints<Scalar> noise{};
  Index per_row = 0;  ///< K, or 0 if the batch is not paired. In a local batch, the largest K.
  std::shared_ptr<const Alternatives> alternatives{};
  Index runs = 1;  ///< Into how many runs of variables a block of a local batch is cut.

  bool paired() const { return per_row > 0; }
  bool local() const { return alternatives != nullptr; }

  /// The loss is a sum of terms: those of each row if the batch is paired, and else one for each
  /// point. This is the number of their blocks, of which those of the data come first.
  Index blocks() const { return data_blocks() + (paired() ? 0 : noise->blocks()); }
  /// The same for the terms of all ranks.
  Index total_blocks() const {
    return data->total_blocks() * runs + (paired() ? 0 : noise->total_blocks());
  }
  Index data_blocks() const { return data->blocks() * runs; }

  /// ν: the noise points for each row.
  double noise_ratio() const {
    return paired() ? static_cast<double>(per_row) : noise->total_weight / data->total_weight;
  }
};

/// One block of rows of a paired batch, and the places for their noise points.
template <Real Scalar>
struct PairedBlock {
  Index index;                        ///< Of the block, to seed its random numbers.
  const Block<Scalar>& rows;          ///< The data.
  Column<Scalar>& log_noise_at_rows;  ///< ln pₙ of the rows themselves; 0 at first.
  std::span<Block<Scalar>> noise;     ///< K blocks to fill.
  std::span<Column<Scalar>> log_noise;  ///< ln pₙ of each; 0 at first, and +∞ for an absent point.

  /// Makes the noise points of block k that lie outside a support absent. Each becomes its row, so
  /// that the model never sees it.
  void confine(Index k, const Support& support) const {
    mask_outside(support, noise[k], log_noise[k], kInfinity<Scalar>);
    if (all_finite(log_noise[k])) return;
    for (Index i = 0; i < kBlockRows; ++i) {
      if (!is_finite(log_noise[k][i])) noise[k].row(i) = rows.row(i).tail(noise[k].cols());
    }
  }
};

/// The weighted rows of X with K noise points each, which fill(PairedBlock, thread) draws. They
/// differ from their rows in the last `noise_columns` columns.
template <Real Scalar, class Fill>
Batch<Scalar> paired_batch(const Check& check, const DataView& X, const Eigen::VectorXd& weights,
                           Index per_row, Index noise_columns, int threads, const Fill& fill) {
  noise_count(check, static_cast<double>(per_row), static_cast<double>(X.rows()), noise_columns);
  PointSet<Scalar> data = plain_points<Scalar>(X, threads);
  if (weights.size() > 0) set_weights(data, weights, sample_count(weights, X.rows()));
  PointSet<Scalar> noise(X.blocks() * per_row * kBlockRows);
  parallel_for(X.blocks(), threads, [&](Index b, int thread) {
    const auto log_noise = std::span(noise.log_noise).subspan(b * per_row, per_row);
    for (Column<Scalar>& values : log_noise) values.setZero();
    fill(PairedBlock<Scalar>{b, data.points[b], data.log_noise[b],
                             std::span(noise.points).subspan(b * per_row, per_row), log_noise},
         thread);
  });
  return {shared(std::move(data)), shared(std::move(noise)), per_row};
}

/// K, from the option `noise_ratio`, or 0 if that leaves it open.
inline Index noise_per_row(const Check& check, double noise_ratio) {
  check.that(noise_ratio == std::floor(noise_ratio) && 0 <= noise_ratio && noise_ratio <= 1e5,
             "options.noise_ratio", noise_ratio, "a whole number of points from 0 to 100000");
  return static_cast<Index>(noise_ratio);
}

/// The chosen rows of a batch, without their weights, and with any noise points of their own.
template <Real Scalar>
Batch<Scalar> gather_rows(const Batch<Scalar>& batch, const std::vector<Index>& chosen) {
  PointSet<Scalar> data = gather_points(*batch.data, chosen);
  data.total_weight = batch.data->total_weight;  // which keeps ν
  if (batch.local()) return {shared(std::move(data)), nullptr, batch.per_row, batch.alternatives};
  std::vector<Index> own;
  for (Index k = 0; k < data.blocks() * batch.per_row; ++k) {
    for (Index i = 0; i < kBlockRows; ++i) {
      const Index row = chosen[std::min(k / batch.per_row * kBlockRows + i, data.count - 1)];
      own.push_back((row / kBlockRows * batch.per_row + k % batch.per_row) * kBlockRows +
                    row % kBlockRows);
    }
  }
  return {shared(std::move(data)),
          batch.paired() ? shared(gather_points(*batch.noise, own)) : batch.noise, batch.per_row};
}

/// The points of a paired batch as two independent samples, with up to `most` of the noise.
template <Real Scalar>
Batch<Scalar> unpaired(const Batch<Scalar>& batch, Index most) {
  PointSet<Scalar> noise = *batch.noise;
  for (Index k = 0; k < noise.blocks(); ++k) {
    noise.points[k] = batch.data->points[k / batch.per_row];
    noise.points[k].rightCols(batch.noise->points[k].cols()) = batch.noise->points[k];
  }
  return {batch.data, thinned(noise, most)};
}

}  // namespace unnorm::detail
