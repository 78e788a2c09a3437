// Greedy k-means++ (Arthur and Vassilvitskii, 2007): each new centre is the best of a few rows
// drawn in proportion to their squared distance from the centres so far.
#pragma once

#include <cmath>

#include "unnorm/cluster/batch_seeding.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm::detail {

/// The number of rows tried for each of k centres.
inline Index seeding_trials(Index k) {
  return 2 + static_cast<Index>(std::log(static_cast<double>(k)));
}

/// The same for wide rows, where all candidates of a batch compete with each other.
inline constexpr Index kWideTrials = 4;

/// The time that seed_centers takes, in the units of Lloyd::work.
template <Real Scalar>
double seeding_work(const Points<Scalar>& points, Index k) {
  const Index trials = points.is_wide() ? kWideTrials / 2 : seeding_trials(k) + 1;
  return static_cast<double>(points.rows() * k) *
         static_cast<double>(trials * (points.cols() + 3)) / 12;
}

/// k rows as first centres. Rows repeat only if fewer than k are distinct.
template <Real Scalar>
Centers seed_centers(const Points<Scalar>& points, Index k, Random& random) {
  if (points.is_wide()) return BatchSeeding<Scalar>(points, kWideTrials).run(k, random);
  const Index d = points.cols();
  const Index trials = seeding_trials(k);
  Panels<Scalar> weights = Panels<Scalar>::Zero(kPanelRows, points.panels());
  for (Index i = 0; i < points.rows(); ++i) weights(i) = static_cast<Scalar>(points.weight(i));
  Panels<Scalar> gaps =
      Panels<Scalar>::Constant(kPanelRows, points.panels(), std::numeric_limits<Scalar>::max());

  // A pass tries all candidates on a panel while it is in cache, and keeps only each one's sum.
  // The winner's distances enter `gaps` in the next pass, or when a row is drawn from that panel.
  Eigen::MatrixXd costs(points.panels(), trials);
  Matrix<Scalar> candidates(d, trials);
  Vector<Scalar> newest;
  Index winner = 0;
  const auto take_in_newest = [&](Index p) {
    if (newest.size() == 0) return;
    PanelColumn<Scalar> squares;
    squared_distances(points.panel(p), newest.data(), d, squares.data());
    gaps.col(p) = gaps.col(p).min(squares);
  };
  // The first row is drawn by its weight. Later ones are drawn in two stages: panel, then row.
  const auto draw_row = [&](const DiscreteDistribution& first_stage) {
    const Index drawn = first_stage.draw(random);
    if (newest.size() == 0) return drawn;
    take_in_newest(drawn);
    const Eigen::VectorXd within = (gaps.col(drawn) * weights.col(drawn)).template cast<double>();
    return drawn * kPanelRows + DiscreteDistribution(within).draw(random);
  };
  Eigen::VectorXd masses(points.rows());
  for (Index i = 0; i < points.rows(); ++i) masses[i] = points.weight(i);

  Centers centers(d, k);
  for (Index c = 0; c < k; ++c) {
    const Index tried = c == 0 ? 1 : trials;
    const DiscreteDistribution first_stage(masses);
    for (Index t = 0; t < tried; ++t) {
      const Scalar* row = points.row(draw_row(first_stage));
      for (Index j = 0; j < d; ++j) candidates(j, t) = row[j * kPanelRows];
    }
    parallel_for(points.panels(), points.threads(tried * (d + 2) / 8), [&](Index p, int) {
      take_in_newest(p);
      PanelColumn<Scalar> squares;
      for (Index t = 0; t < tried; ++t) {
        squared_distances(points.panel(p), &candidates(0, t), d, squares.data());
        costs(p, t) = (squares.min(gaps.col(p)) * weights.col(p)).sum();
      }
    });
    winner = 0;
    for (Index t = 1; t < tried; ++t) {
      if (costs.col(t).sum() < costs.col(winner).sum()) winner = t;
    }
    masses = costs.col(winner);
    newest = candidates.col(winner);
    centers.col(c) = newest.template cast<double>();
  }
  return centers;
}

}  // namespace unnorm::detail
