// Noise that is uniform on a sphere.
#pragma once

#include <cmath>
#include <string>

#include "unnorm/core/simd.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// The uniform distribution on ‖x‖ = radius. Its density is with respect to surface area.
template <Real S = double>
class SphereNoise {
 public:
  using Scalar = S;

  /// In this many variables: 2 for a circle.
  explicit SphereNoise(Index dimension, double radius = 1)
      : sphere_(dimension, radius), log_area_(sphere_.log_area()) {}

  /// The number of variables.
  Index dimension() const { return sphere_.dimension; }
  /// The sphere.
  Support support() const { return sphere_; }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "uniform on a sphere"; }

  /// −ln area on the sphere, and −∞ off it.
  void log_density(const Block<S>& x, Column<S>& out) const {
    out.setConstant(static_cast<S>(-log_area_));
    detail::mask_outside(support(), x, out);
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    random.fill_normal(out);
    S factors[kBlockRows] = {};
    const auto add_square = [](auto sum, auto x) { return sum + x * x; };
    const auto scale = [](auto x, auto factor) { return x * factor; };
    for (Index j = 0; j < dimension(); ++j)
      simd::transform(factors, add_square, factors, &out(0, j));
    for (S& factor : factors) factor = static_cast<S>(sphere_.radius) / std::sqrt(factor);
    for (Index j = 0; j < dimension(); ++j) simd::transform(&out(0, j), scale, &out(0, j), factors);
  }

 private:
  template <class>
  friend struct detail::Fields;

  Sphere sphere_;
  double log_area_;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, SphereNoise)

}  // namespace unnorm
