// Lays out the two sides of a contrast: weighted data, and noise cut to the model's support.
#pragma once

#include <utility>
#include <variant>
#include <vector>

#include "unnorm/nce/noise_samples.hpp"
#include "unnorm/nce/options.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// The T of the νT noise points. Whole weights act as repeated rows, until the noise would grow out
/// of all proportion to the rows that there are.
UNNORM_LAZY double effective_rows(const Eigen::VectorXd& weights, Index rows, double noise_ratio) {
  return std::min(sample_count(weights, rows),
                  std::max(16 * static_cast<double>(rows), 0x1p22 / noise_ratio));
}

/// Gives the points these weights, scaled to this total. A point of weight 0 becomes a copy of
/// another, so that neither model nor noise need be defined at it.
template <Real Scalar>
void set_weights(PointSet<Scalar>& set, const Eigen::VectorXd& weights, double total) {
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  const double sum = weights.sum();
  set.total_weight = total;
  set.weights.assign(set.blocks(), Column<Scalar>::Zero());
  for (Index row = 0; row < set.blocks() * kBlockRows; ++row) {
    const Index b = row / kBlockRows;
    const Index i = row % kBlockRows;
    if (row < set.count && weights[row] > 0) {
      set.weights[b][i] = static_cast<Scalar>(weights[row] / sum * total);
    } else {
      set.points[b].row(i) = set.points[heaviest / kBlockRows].row(heaviest % kBlockRows);
      set.log_noise[b][i] = set.log_noise[heaviest / kBlockRows][heaviest % kBlockRows];
    }
  }
}

/// A copy of X, with its log-densities under the noise, and its weights scaled to sum to `rows`.
template <Real Scalar>
PointSet<Scalar> data_side(const Check& check, const DataView& X, const Eigen::VectorXd& weights,
                           double rows, const NoiseSource<Scalar>& noise, int threads) {
  const auto* samples = std::get_if<NoiseSamples<Scalar>>(&noise);
  if (samples) check.size("log_density_at_data", samples->log_density_at_data().size(), X.rows());
  PointSet<Scalar> set = samples ? copy_points<Scalar>(X, samples->log_density_at_data(), threads)
                                 : copy_points(X, std::get<AnyNoise<Scalar>>(noise), threads);
  if (weights.size() > 0) set_weights(set, weights, rows);
  check_noise_covers(check, "X", set);
  return set;
}

/// Makes the noise points outside a support count for nothing, at no cost in later passes: each
/// becomes a data point, so the model never sees it, with ln pₙ = +∞, so G is −∞.
template <Real Scalar>
class SupportMask {
 public:
  SupportMask(Support support, const PointSet<Scalar>& data)
      : support_(std::move(support)), inside_(data.points.front().row(0).transpose()) {}

  void operator()(Block<Scalar>& points, Column<Scalar>& log_noise) const {
    if (!is_declared(support_)) return;
    mask_outside(support_, points, log_noise, kInfinity<Scalar>);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (is_finite(log_noise[i])) continue;
      for (Index j = 0; j < points.cols(); ++j) points(i, j) = inside_[j];
    }
  }

  PointSet<Scalar> operator()(PointSet<Scalar> set) const {
    for (Index b = 0; b < std::ssize(set.points); ++b) (*this)(set.points[b], set.log_noise[b]);
    return set;
  }

 private:
  Support support_;
  Vector<Scalar> inside_;
};

/// `count` draws of the noise, of which about `stored` are kept in memory.
template <Real Scalar>
PointSet<Scalar> noise_side(const Check& check, const AnyNoise<Scalar>& noise,
                            const SupportMask<Scalar>& mask, Index count, Index stored,
                            const NceOptions& options) {
  PointSet<Scalar> set =
      draw_points(noise, std::min(count, stored), options.seed, "noise", options.threads);
  check_noise_covers(check, "its own samples", set);
  set.count = count;
  set.total_weight = static_cast<double>(count);
  set.redrawn_blocks = block_count(count) - set.blocks();
  set.redraw = [noise, mask, seed = options.seed](Index b, Block<Scalar>& x, Column<Scalar>& logs) {
    Random random(seed, "noise", b);
    noise.draw(random, x, logs);
    mask(x, logs);
  };
  return mask(std::move(set));
}

/// Up to `most` of the stored points, without weights, that stand for them all.
template <Real Scalar>
std::shared_ptr<const PointSet<Scalar>> thinned(const PointSet<Scalar>& set, Index most) {
  Eigen::VectorXd weights(set.weights.empty() ? 0 : set.stored());
  for (Index i = 0; i < weights.size(); ++i) weights[i] = set.weight(i);
  Random random(0, "thinning");
  return std::make_shared<const PointSet<Scalar>>(
      gather_points(set, resample(weights, set.stored(), most, random)));
}

/// A full block of points that stand for a set, each as often as the others.
template <Real Scalar>
Block<double> typical_points(const PointSet<Scalar>& set) {
  const auto few = thinned(set, kBlockRows);
  Block<double> points(kBlockRows, set.points.front().cols());
  for (Index i = 0; i < kBlockRows; ++i) {
    points.row(i) = few->points[0].row(i % few->count).template cast<double>();
  }
  return points;
}

}  // namespace unnorm::detail
