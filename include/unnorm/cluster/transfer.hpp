// Moves of single rows between clusters (Hartigan, 1975).
#pragma once

#include <numeric>
#include <optional>
#include <utility>

#include "unnorm/cluster/lloyd.hpp"

namespace unnorm::detail {

/// For each wide row, the other cluster that it could join at about the least cost.
template <Real Scalar>
Eigen::VectorXi cheapest_rivals(Lloyd<Scalar>& state) {
  constexpr Index kRows = 60;  // whole tiles of the kernel
  const Points<Scalar>& points = state.points();
  const CenterGroups& groups = state.assignment().group_bounds().groups();
  const Index places = groups.tiles().squares().size();
  double mean_weight = 0;
  for (Index c = 0; c < groups.size(); ++c) mean_weight += state.sums().weight(c) / points.rows();
  Eigen::ArrayXf factors = Eigen::ArrayXf::Ones(places);
  for (Index c = 0; c < groups.size(); ++c) {
    const double weight = state.sums().weight(c);
    factors[groups.place_of(c)] = static_cast<float>(weight / (weight + mean_weight));
  }
  Eigen::VectorXi rivals(points.rows());
  const int threads = points.threads(points.cols());
  PerThread<Eigen::MatrixXf> scratch(threads);
  parallel_for((points.rows() - 1) / kRows + 1, threads, [&](Index part, int thread) {
    std::vector<Index> rows(std::min(kRows, points.rows() - part * kRows));
    std::iota(rows.begin(), rows.end(), part * kRows);
    Eigen::MatrixXf& squares = scratch.get(thread);
    groups.tiles().measure(points.rounded(), rows, 0, groups.tiles().tiles(), squares);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      float* costs = &squares(0, i);
      squares.col(i).array() *= factors;
      costs[groups.place_of(state.label(rows[i]))] = kInfinity<float>;
      const float least = squares.col(i).head(groups.size()).minCoeff();
      rivals[rows[i]] = groups.center_at(first_equal(costs, least));
    }
  });
  state.add_work(points.rows() * places * (points.cols() + 4) / 24);
  return rivals;
}

/// The centres after one pass of Hartigan's rule: a row changes cluster if that lowers the inertia
/// once both means have followed. It finds gains that Lloyd's rule misses where clusters are small.
template <Real Scalar>
Centers transfer_rows(Lloyd<Scalar>& state) {
  const Points<Scalar>& points = state.points();
  Centers centers = state.means();
  const Index k = centers.cols();
  const Eigen::VectorXi rivals = points.is_wide() ? cheapest_rivals(state) : Eigen::VectorXi();
  std::optional<CenterTable> table;
  if (!points.is_wide()) table.emplace(centers);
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
    Index to = from;
    const auto consider = [&](Index c, double to_center) {
      const double cost = merge_cost(weight, weights[c], to_center);
      if (c == from || cost >= least) return;
      least = cost;
      to = c;
    };
    if (table) {
      table->squared_distances(points.row(row), points.stride(), squares);
      state.add_work(k * (points.cols() / 4 + 8));
      for (Index c = 0; c < k; ++c) consider(c, squares[c]);
    } else {
      consider(rivals[row], points.squared_distance(row, &centers(0, rivals[row])));
    }
    if (to == from) continue;
    points.copy_row(row, x.data());
    for (const auto& [c, change] : {std::pair(from, -weight), std::pair(to, weight)}) {
      weights[c] += change;
      centers.col(c) += change / weights[c] * (x - centers.col(c));
      if (table) table->set(c, &centers(0, c));
    }
  }
  state.add_work(points.rows() * (2 * points.cols() + 25));
  return centers;
}

}  // namespace unnorm::detail
