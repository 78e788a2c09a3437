// Moves of single rows between clusters (Hartigan, 1975).
#pragma once

#include <utility>

#include "unnorm/cluster/lloyd.hpp"

namespace unnorm::detail {

/// The centres after one pass of Hartigan's rule: a row changes cluster if that lowers the inertia
/// once both means have followed. It finds gains that Lloyd's rule misses where clusters are small.
template <Real Scalar>
Centers transfer_rows(Lloyd<Scalar>& state) {
  const Points<Scalar>& points = state.points();
  Centers centers = state.means();
  const Index k = centers.cols();
  CenterTable table(centers);
  Eigen::VectorXd weights(k);
  for (Index c = 0; c < k; ++c) weights[c] = state.sums().weight(c);
  const double lightest = weights.minCoeff();
  Eigen::VectorXd squares;
  Eigen::VectorXd x(points.cols());
  for (Index row = 0; row < points.rows(); ++row) {
    const Index from = state.label(row);
    const double weight = points.weight(row);
    const double rest = weights[from] - weight;
    if (rest < 1e-6 * weights[from]) continue;
    const double square = points.squared_distance(row, &centers(0, from));
    double least = weight * weights[from] / rest * square;  // what leaving saves
    const double reach = std::sqrt(square) + state.assignment().margin(row);
    if (merge_cost(weight, lightest, reach * reach) >= least) continue;
    table.squared_distances(points.row(row), points.stride(), squares);
    state.add_work(k * (points.cols() / 4 + 8));
    Index to = from;
    for (Index c = 0; c < k; ++c) {
      const double cost = merge_cost(weight, weights[c], squares[c]);
      if (c == from || cost >= least) continue;
      least = cost;
      to = c;
    }
    if (to == from) continue;
    points.copy_row(row, x.data());
    for (const auto& [c, change] : {std::pair(from, -weight), std::pair(to, weight)}) {
      weights[c] += change;
      centers.col(c) += change / weights[c] * (x - centers.col(c));
      table.set(c, &centers(0, c));
    }
  }
  state.add_work(points.rows() * (2 * points.cols() + 25));
  return centers;
}

}  // namespace unnorm::detail
