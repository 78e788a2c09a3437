// A bounded sample on which to search for centres, where rows are very many or spread over ranks.
#pragma once

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Weighted rows whose inertia is about that of all rows, for any centres.
struct Coreset {
  Eigen::MatrixXd rows;
  Eigen::VectorXd weights;
};

/// Takes about 2 · `size` rows, or all if they are no more than `size`. Half are chosen evenly, and
/// half in proportion to sensitivity(row), a bound on the row's share of the inertia (Bachem, Lucic
/// and Krause, 2017).
template <Real Scalar, class Sensitivity>
Coreset draw_coreset(const Points<Scalar>& points, Index size, Random random,
                     const Sensitivity& sensitivity) {
  const Ranks& ranks = points.ranks();
  std::vector<double> chances(points.counted());
  for (Index i = 0; i < points.counted(); ++i) chances[i] = sensitivity(i);
  const double total = ranks.reduced(std::accumulate(chances.begin(), chances.end(), 0.0));
  const auto all_rows = static_cast<double>(ranks.total(points.counted()));
  std::vector<Index> chosen;
  for (Index i = 0; i < points.counted(); ++i) {
    chances[i] = static_cast<double>(size) * (chances[i] / total + 1 / all_rows);
    if (random.uniform() < chances[i]) chosen.push_back(i);
  }
  const Index d = points.cols();
  RowMajorMatrix<double> own(std::ssize(chosen), d + 1);
  for (Index k = 0; const Index i : chosen) {
    points.copy_row(i, &own(k, 0));
    own(k++, d) = points.weight(i) / std::min(chances[i], 1.0);
  }
  const Eigen::MatrixXd all = ranks.stacked(own);
  return {all.leftCols(d) / points.scale(), all.col(d)};
}

/// The same, where a row matters if it lies far from the centres of this state, or in a light
/// cluster.
template <Real Scalar>
Coreset draw_coreset(const Lloyd<Scalar>& state, Index size, Random random) {
  const Points<Scalar>& points = state.points();
  const auto k = static_cast<double>(state.centers().cols());
  return draw_coreset(points, size, random, [&](Index i) {
    const Index c = state.label(i);
    const double square = points.squared_distance(i, &state.centers()(0, c));
    return points.weight(i) *
           ((square > 0 ? square / state.inertia() : 0) + 1 / (k * state.sums().weight(c)));
  });
}

}  // namespace unnorm::detail
