// The density of one source, as a table.
#pragma once

#include <cmath>

#include "unnorm/core/vector_math.hpp"

namespace unnorm {

/// kBlockRows knots on the real line, close together near the centre and far apart in the tails.
/// They are equally spaced in u = sign(t) ln(1 + |t|), where t = (s − centre) / scale.
struct KnotGrid {
  double centre = 0;  ///< The value at u = 0.
  double scale = 1;   ///< The width of the region in which knots are closest.
  double step = 1;    ///< The spacing in u.
  Index origin = 0;   ///< The knot at u = 0.

  /// The number of knots.
  static constexpr Index kKnots = kBlockRows;

  /// u at a knot.
  double warped(Index knot) const { return static_cast<double>(knot - origin) * step; }
  /// t at a knot.
  double standardised(Index knot) const {
    return std::copysign(std::expm1(std::abs(warped(knot))), warped(knot));
  }
  /// s at a knot.
  double value(Index knot) const { return centre + scale * standardised(knot); }

  /// Where values lie, counted in knots, and the derivative of that.
  template <simd::RealPacket P>
  [[gnu::always_inline]] P position(P values, P& derivative) const {
    using Scalar = simd::ScalarOf<P>;
    const P t = (values - static_cast<Scalar>(centre)) * static_cast<Scalar>(1 / scale);
    const P stretch = simd::abs(t) + 1;
    derivative = static_cast<Scalar>(1 / (step * scale)) / stretch;
    return simd::times_sign(simd::log(stretch), t) * static_cast<Scalar>(1 / step) +
           static_cast<Scalar>(origin);
  }

  /// The knot that begins the cell of each position. The two end cells reach to infinity.
  template <simd::RealPacket P>
  [[gnu::always_inline]] static simd::Whole<P> cell(P position) {
    using Scalar = simd::ScalarOf<P>;
    const P inside = simd::min(simd::broadcast(Scalar(kKnots - 2)), position - Scalar(0.5));
    return simd::nearest_whole(simd::max(P{}, inside));  // in this order, NaN gives a valid cell
  }
};

/// A normalised density whose logarithm is linear in u between the knots of a grid, and beyond its
/// ends. So its tails are power laws, and its quantiles have a closed form.
struct SourceDensity {
  KnotGrid grid{};                                      ///< The knots.
  Eigen::VectorXd log_values = Column<double>::Zero();  ///< ln p at each knot.

  /// ln p(s).
  double log_density(double s) const {
    simd::Packet<double> unused;
    const auto position = grid.position(simd::broadcast(s), unused);
    const auto knot = static_cast<Index>(KnotGrid::cell(position).value[0]);
    return log_values[knot] +
           (position[0] - static_cast<double>(knot)) * (log_values[knot + 1] - log_values[knot]);
  }
};

}  // namespace unnorm
