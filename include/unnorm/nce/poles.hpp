// Whether a fitted φ has infinite mass at an edge of the set where it is defined, as 1 / x² has at
// 0. Noise may never come close enough to show that.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "unnorm/nce/defined_part.hpp"
#include "unnorm/nce/objective.hpp"

namespace unnorm::detail {

/// The double with as many others between it and a as between it and b. Bisection by this reaches
/// neighbouring numbers in 64 steps, at any scale.
inline double middle_double(double a, double b) {
  const auto mirror = [](std::int64_t bits) {
    return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits;
  };
  return std::bit_cast<double>(mirror(std::midpoint(mirror(std::bit_cast<std::int64_t>(a)),
                                                    mirror(std::bit_cast<std::int64_t>(b)))));
}

/// From data points, follows each continuous variable both ways to where ln φ ceases to be finite.
/// If Z is finite, then r φ dies away with the distance r from there. Whether it grows instead.
template <Real Scalar>
bool has_pole(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters) {
  using Numbers = std::numeric_limits<Scalar>;
  constexpr double kRatio = 32;      // between the distances that are compared
  constexpr double kFarthest = 1e4;  // in units of the data point
  std::vector<Index> continuous;
  for (Index j = 0; const Domain& domain : domains_of(objective.model().support())) {
    if (!domain.discrete) continuous.push_back(j);
    ++j;
  }
  if (continuous.empty()) return false;
  Probe<Scalar> probe(objective.model(), parameters);
  Block<double> points = objective.points(Side::data).points[0].template cast<double>();
  const auto place = [&](Index i) -> double& {
    return points(i, continuous[i / 2 % continuous.size()]);
  };
  const auto way = [](Index i) { return i % 2 == 0 ? 1.0 : -1.0; };
  const Column<double> at_origin = probe(points);
  Column<double> origin;
  Column<double> inside;
  Column<double> edge;
  for (Index i = 0; i < kBlockRows; ++i) {
    origin[i] = inside[i] = place(i);
    edge[i] = way(i) * Numbers::max();
  }
  for (int step = 0; step < 64; ++step) {
    for (Index i = 0; i < kBlockRows; ++i) place(i) = middle_double(inside[i], edge[i]);
    const Column<double> values = probe(points);
    for (Index i = 0; i < kBlockRows; ++i) (is_finite(values[i]) ? inside : edge)[i] = place(i);
  }
  // ln (r φ) must rise at each step inwards, and end above its value at the data.
  Column<double> masses = Column<double>::Constant(-kInfinity<>);
  const auto nearest = [&](Index i) {
    return 64 * (Numbers::epsilon() * std::abs(edge[i]) + Numbers::min());
  };
  for (const double times : {kRatio * kRatio, kRatio, 1.0}) {
    for (Index i = 0; i < kBlockRows; ++i) place(i) = edge[i] - way(i) * times * nearest(i);
    const Column<double> values = probe(points);
    for (Index i = 0; i < kBlockRows; ++i) {
      const double mass = values[i] + std::log(times * nearest(i));
      masses[i] = mass > masses[i] ? mass : kInfinity<>;
    }
  }
  for (Index i = 0; i < kBlockRows; ++i) {
    const double distance = std::abs(edge[i] - origin[i]);
    // An edge that is so far off is one of overflow, and a matter for the test of the tails.
    const bool nearby = std::abs(edge[i]) < kFarthest * std::abs(origin[i]) + Numbers::min();
    if (nearby && distance > kRatio * kRatio * nearest(i) && is_finite(masses[i]) &&
        masses[i] > at_origin[i] + std::log(distance)) {
      return true;
    }
  }
  return false;
}

}  // namespace unnorm::detail
