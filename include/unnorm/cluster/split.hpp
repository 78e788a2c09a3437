// The first half of a round of breathing: more centres, by cutting clusters in two.
#pragma once

#include <vector>

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm::detail {

/// Two centres for one cluster, and the share of its error that they would remove.
struct Bisection {
  Centers halves;
  double share = 0;
};

/// Evenly spaced rows of each cluster: all of them, or between `count` and twice as many.
template <Real Scalar>
std::vector<std::vector<Index>> sample_clusters(const Lloyd<Scalar>& state, Index count,
                                                Random& random) {
  const Index k = state.centers().cols();
  std::vector<std::vector<Index>> samples(static_cast<std::size_t>(k));
  const auto spacing = [&](Index c) { return std::max<Index>(1, state.sums().count(c) / count); };
  std::vector<Index> waits(samples.size());
  for (Index c = 0; c < k; ++c) waits[c] = random.below(spacing(c));
  for (Index row = 0; row < state.points().rows(); ++row) {
    const int c = state.label(row);
    if (waits[c]-- > 0) continue;
    samples[c].push_back(row);
    waits[c] = spacing(c) - 1;
  }
  return samples;
}

/// Cuts these rows of a cluster across the direction of a far row, and refines the cut by 2-means.
template <Real Scalar>
Bisection bisect(const Points<Scalar>& points, const std::vector<Index>& rows,
                 const Eigen::VectorXd& center, int steps, Random& random) {
  const Index count = std::ssize(rows);
  Eigen::MatrixXd x(points.cols(), count);
  Eigen::VectorXd errors(count);
  for (Index i = 0; i < count; ++i) {
    points.copy_row(rows[i], &x(0, i));
    x.col(i) -= center;
    errors[i] = points.weight(rows[i]) * x.col(i).squaredNorm();
  }
  if (errors.sum() == 0) return {};
  Centers halves = Centers::Zero(x.rows(), 2);
  halves.col(1) = x.col(DiscreteDistribution(errors).draw(random));
  double gain = 0;
  for (int step = 0; step < steps; ++step) {
    const Eigen::VectorXd normal = halves.col(1) - halves.col(0);
    // The first cut passes near the centre, the others halfway between the two means.
    const double threshold =
        (halves.col(1).squaredNorm() - halves.col(0).squaredNorm()) / (step == 0 ? 8 : 2);
    double weights[2] = {0x1p-1000, 0x1p-1000};
    halves.setZero();
    for (Index i = 0; i < count; ++i) {
      const auto side = static_cast<Index>(normal.dot(x.col(i)) > threshold);
      halves.col(side) += points.weight(rows[i]) * x.col(i);
      weights[side] += points.weight(rows[i]);
    }
    for (Index side = 0; side < 2; ++side) halves.col(side) /= weights[side];
    gain = merge_cost(weights[0], weights[1], (halves.col(1) - halves.col(0)).squaredNorm());
  }
  for (Index side = 0; side < 2; ++side) halves.col(side) += center;
  return {halves, gain / errors.sum()};
}

/// The centres with up to `count` clusters split in two: those that gain most by it, or some
/// drawn in proportion to their error.
template <Real Scalar>
Centers split_clusters(Lloyd<Scalar>& state, Index count, bool at_random, Random& random) {
  const Points<Scalar>& points = state.points();
  const Index k = state.centers().cols();
  const auto samples = sample_clusters(state, 48, random);
  state.add_work(3 * points.rows());
  std::vector<Bisection> cuts(samples.size());
  const auto cut = [&](Index c, int steps) {
    cuts[c] = bisect(points, samples[c], state.centers().col(c), steps, random);
    state.add_work(std::ssize(samples[c]) * (steps + 2) * (points.cols() / 2 + 20) + 1500);
  };
  std::vector<double> gains(samples.size());
  for (Index c = 0; c < k; ++c) {
    gains[c] = state.sums().error(c, state.centers());
    if (!at_random && gains[c] > 0) cut(c, 3);
    gains[c] *= at_random ? 1 / random.exponential() : cuts[c].share;
  }
  Centers centers(points.cols(), k + count);
  centers.leftCols(k) = state.centers();
  Index added = 0;
  for (Index attempt = 0; attempt < count; ++attempt) {
    const Index c = std::ranges::max_element(gains) - gains.begin();
    if (gains[c] == 0) break;
    gains[c] = 0;
    if (at_random) cut(c, 1);
    if (cuts[c].share == 0) continue;
    centers.col(c) = cuts[c].halves.col(0);
    centers.col(k + added++) = cuts[c].halves.col(1);
  }
  return centers.leftCols(k + added);
}

}  // namespace unnorm::detail
