// The nonlinearity that filter models learn.
#pragma once

#include <array>

#include "unnorm/core/floating_point.hpp"
#include "unnorm/core/map_blocks.hpp"

namespace unnorm::detail {

/// The number of straight pieces of a Spline, and so of its parameters.
inline constexpr int kSplinePieces = 12;

/// Where piece j begins. Pieces are short near 0, where most sparse outputs lie.
constexpr double spline_knot(int piece) {
  return piece * piece / 16.0;
}

/// An even, continuous function with f(0) = 0, which is straight between knots and beyond the last.
/// Its parameters are the slopes sⱼ of the pieces. It is evaluated as
///
///     f(u) = Σⱼ (sⱼ − sⱼ₊₁) min(|u|, end of piece j)
///
/// which needs no look-up, and so stays in SIMD registers.
template <Real Scalar>
class Spline {
 public:
  /// From kSplinePieces slopes.
  explicit Spline(const Scalar* slopes) {
    for (int j = 0; j < kLast; ++j) bends_[j] = slopes[j] - slopes[j + 1];
    bends_[kLast] = slopes[kLast];
  }

  /// Sets out = Σₖ f(uₖ) for each sample.
  void sum(const Block<Scalar>& u, Column<Scalar>& out) const {
    const auto add = [this](Packet total, Packet input) {
      const Packet size = simd::abs(input);
      Packet value = bends_[kLast] * size;
#pragma GCC unroll 16
      for (int j = 0; j < kLast; ++j) value += bends_[j] * simd::min(size, end_of(j));
      return total + value;
    };
    out.setZero();
    for (Index k = 0; k < u.cols(); ++k) simd::transform(out.data(), add, out.data(), &u(0, k));
  }

  /// Sets errors = weight · f′(u), and adds the gradient of Σ weight · Σₖ f(uₖ) for the slopes.
  void backpropagate(const Block<Scalar>& u, const Column<Scalar>& weights, Block<Scalar>& errors,
                     Scalar* slope_gradient) const {
    errors.resize(Eigen::NoChange, u.cols());
    Packet sums[kSplinePieces] = {};
    for (Index k = 0; k < u.cols(); ++k) {
      for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
        const Packet input = simd::load(&u(i, k));
        const Packet weight = simd::load(&weights[i]);
        const Packet size = simd::abs(input);
        Packet slope = simd::broadcast(bends_[kLast]);
        Packet covered{};
#pragma GCC unroll 16
        for (int j = 0; j < kLast; ++j) {
          const Packet reached = simd::min(size, end_of(j));
          sums[j] += weight * (reached - covered);
          covered = reached;
          slope = size < end_of(j) ? slope + bends_[j] : slope;
        }
        sums[kLast] += weight * (size - covered);
        simd::store(&errors(i, k), simd::times_sign(weight * slope, input));
      }
    }
    for (int j = 0; j < kSplinePieces; ++j) slope_gradient[j] += simd::sum(sums[j]);
  }

 private:
  using Packet = simd::Packet<Scalar>;
  static constexpr int kLast = kSplinePieces - 1;

  static Packet end_of(int piece) {
    return simd::broadcast(Scalar(spline_knot(piece + 1)));
  }

  std::array<Scalar, kSplinePieces> bends_{};
};

/// The same function at any points, for reading a fit.
UNNORM_LAZY Eigen::VectorXd spline_values(const Eigen::VectorXd& slopes, const Eigen::VectorXd& u) {
  const Spline<double> spline(slopes.data());
  return map_blocks<Eigen::VectorXd, double>(u, 1, 1, [&](const Block<double>& block) {
    Column<double> values;
    spline.sum(block, values);
    return values;
  });
}

}  // namespace unnorm::detail
