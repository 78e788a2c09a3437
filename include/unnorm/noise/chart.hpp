// Unconstrained coordinates for the continuous supports that tie their variables together.
#pragma once

#include <variant>

#include "unnorm/noise/cholesky_chart.hpp"
#include "unnorm/noise/simplex_chart.hpp"
#include "unnorm/noise/sphere_chart.hpp"

namespace unnorm::detail {

/// A map x(u) from all real vectors u onto a Sphere, a Simplex or PositiveDefinite, for which
/// ∫ φ(x) dx = ∫ φ(x(u)) exp(log_volume(u)) du. No output may be one of the inputs.
class Chart {
 public:
  /// Whether the support is one of those.
  static bool exists(const Support& support) {
    return is_joint(support) && !std::holds_alternative<Permutations>(support);
  }

  /// For a support that has a chart.
  explicit Chart(const Support& support) : chart_(choose(support)) {}

  /// The number of coordinates in u.
  Index dimension() const {
    return std::visit([](const auto& chart) { return chart.dimension(); }, chart_);
  }

  /// Sets x, which it resizes, and log_volume for each row of u.
  template <Real S>
  void to_support(const Block<S>& u, Block<S>& x, Column<S>& log_volume) const {
    std::visit([&](const auto& chart) { chart.to_support(u, x, log_volume); }, chart_);
  }

  /// Sets by_u, which it resizes, to ∇ᵤ [ln φ(x(u)) + log_volume(u)], given by_x = ∇ₓ ln φ.
  template <Real S>
  void pull_back(const Block<S>& u, const Block<S>& x, const Block<S>& by_x, Block<S>& by_u) const {
    by_u.resize(Eigen::NoChange, u.cols());
    std::visit([&](const auto& chart) { chart.pull_back(u, x, by_x, by_u); }, chart_);
  }

  /// Coordinates for each row of X. They are finite even on the boundary, where they stand for a
  /// point just inside. Only a sphere, which has many u for each x, uses `random`.
  UNNORM_LAZY Eigen::MatrixXd from_support(const DataView& X, Random& random) const {
    return std::visit([&](const auto& chart) { return chart.from_support(X, random); }, chart_);
  }

 private:
  using Any = std::variant<SphereChart, SimplexChart, CholeskyChart>;

  static Any choose(const Support& support) {
    if (const auto* sphere = std::get_if<Sphere>(&support)) return SphereChart(*sphere);
    if (const auto* simplex = std::get_if<Simplex>(&support)) return SimplexChart(*simplex);
    return CholeskyChart(std::get<PositiveDefinite>(support));
  }

  Any chart_;
};

}  // namespace unnorm::detail
