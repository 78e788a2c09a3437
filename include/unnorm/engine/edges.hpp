// What a fitted φ does at the edges of the set where it is defined. It may have infinite mass
// there, as 1 / x² has at 0, or drop to 0 at a place that depends on θ. Noise points show neither.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

#include "unnorm/engine/guarded_model.hpp"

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

/// From each of a block of data points, follows one continuous variable up or down to where ln φ
/// ceases to be finite.
template <Real Scalar>
class EdgeExplorer {
 public:
  /// The variables before `first` are covariates, and stay as they are.
  EdgeExplorer(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
               const Block<double>& origins, Index first)
      : model_(model), parameters_(parameters), probe_(model, parameters), points_(origins) {
    const std::vector<Domain> domains = domains_of(model.support());
    for (Index j = first; j < std::ssize(domains); ++j) {
      if (!domains[j].discrete) continuous_.push_back(j);
    }
    if (continuous_.empty()) return;
    at_origin_ = probe_(points_);
    Column<double> outside;
    for (Index i = 0; i < kBlockRows; ++i) {
      origin_[i] = edge_[i] = place(i);
      outside[i] = way(i) * Numbers::max();
    }
    for (int step = 0; step < 64; ++step) {
      for (Index i = 0; i < kBlockRows; ++i) place(i) = middle_double(edge_[i], outside[i]);
      const Column<double> values = probe_(points_);
      for (Index i = 0; i < kBlockRows; ++i) (is_finite(values[i]) ? edge_ : outside)[i] = place(i);
    }
  }

  /// If Z is finite, then r φ dies away with the distance r from an edge. Whether instead it rises
  /// at each step towards one, and ends above its value at the data.
  bool has_pole() {
    if (continuous_.empty()) return false;
    Column<double> masses = Column<double>::Constant(-kInfinity<>);
    for (const double times : {kRatio * kRatio, kRatio, 1.0}) {
      const Column<double> values = within(times, probe_);
      for (Index i = 0; i < kBlockRows; ++i) {
        const double mass = values[i] + std::log(times * nearest(i));
        masses[i] = mass > masses[i] ? mass : kInfinity<>;
      }
    }
    for (Index i = 0; i < kBlockRows; ++i) {
      const double at_data = at_origin_[i] + std::log(std::abs(edge_[i] - origin_[i]));
      if (is_edge(i) && is_finite(masses[i]) && masses[i] > at_data) return true;
    }
    return false;
  }

  /// The parameters among `candidates` that move an edge at which φ has not died away.
  std::vector<Index> moving_parameters(const std::vector<Index>& candidates) {
    constexpr double kUnderflow = 60;  // a fall of ln φ beyond which an edge may be one of exp
    if (continuous_.empty()) return {};
    const Column<double> inner = within(kRatio * kRatio, probe_);
    const Column<double> outer = within(1, probe_);
    std::vector<Index> cliffs;
    for (Index i = 0; i < kBlockRows; ++i) {
      if (is_edge(i) && outer[i] > std::max(inner[i] - 0.5, at_origin_[i] - kUnderflow))
        cliffs.push_back(i);
    }
    if (cliffs.empty()) return {};
    std::vector<Index> moving;
    for (const Index k : candidates) {
      const double step = std::sqrt(Numbers::epsilon()) * std::abs(parameters_[k]) +
                          Numbers::min() / Numbers::epsilon();
      for (const double sign : {1, -1}) {
        Eigen::VectorXd moved = parameters_;
        moved[k] += sign * step;
        Probe<Scalar> probe(model_, moved);
        const Column<double> values = within(0, probe);
        if (std::ranges::all_of(cliffs, [&](Index i) { return is_finite(values[i]); })) continue;
        // A step that rules out the data too has left the range of the parameter.
        for (Index i = 0; i < kBlockRows; ++i) place(i) = origin_[i];
        if (!is_finite(probe(points_).maxCoeff())) continue;
        moving.push_back(k);
        break;
      }
    }
    return moving;
  }

 private:
  using Numbers = std::numeric_limits<Scalar>;
  static constexpr double kRatio = 32;  // between the distances that are compared

  double& place(Index i) { return points_(i, continuous_[i / 2 % continuous_.size()]); }
  static double way(Index i) { return i % 2 == 0 ? 1 : -1; }

  /// The least distance from an edge that rounding leaves some digits of.
  double nearest(Index i) const {
    return 64 * (Numbers::epsilon() * std::abs(edge_[i]) + Numbers::min());
  }

  /// An edge far beyond the data point is one of overflow, and a matter for the test of the tails.
  bool is_edge(Index i) const {
    return std::abs(edge_[i]) < 1e4 * std::abs(origin_[i]) + Numbers::min() &&
           std::abs(edge_[i] - origin_[i]) > kRatio * kRatio * nearest(i);
  }

  /// ln φ at so many times the least distance from each edge.
  Column<double> within(double times, Probe<Scalar>& probe) {
    for (Index i = 0; i < kBlockRows; ++i) place(i) = edge_[i] - way(i) * times * nearest(i);
    return probe(points_);
  }

  Column<double> origin_ = Column<double>::Zero();
  Column<double> at_origin_ = Column<double>::Zero();
  Column<double> edge_ = Column<double>::Zero();  // the last value at which ln φ is finite
  AnyModel<Scalar> model_;
  Eigen::VectorXd parameters_;
  Probe<Scalar> probe_;
  Block<double> points_;
  std::vector<Index> continuous_;
};

}  // namespace unnorm::detail
