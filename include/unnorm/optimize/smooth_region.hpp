// Bounds and an L1 penalty. Both make a coordinate stop at a bound, so one mechanism serves them:
// within an orthant the penalty is linear, and its kink at 0 is one more bound (as in OWL-QN,
// Andrew and Gao 2007).
#pragma once

#include <algorithm>

#include "unnorm/optimize/constraints.hpp"

namespace unnorm::detail {

/// The constraints with every vector at full size.
inline Constraints completed(Constraints constraints, Index size) {
  if (constraints.lower.size() == 0) constraints.lower.setConstant(size, -kInfinity<>);
  if (constraints.upper.size() == 0) constraints.upper.setConstant(size, kInfinity<>);
  if (constraints.l1.size() == 0) constraints.l1.setZero(size);
  return constraints;
}

/// The box around a point in which the penalised loss is smooth.
struct SmoothRegion {
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  Eigen::VectorXd penalty_slope;  ///< The gradient of the L1 penalty in the box.
  Eigen::VectorXd gradient;       ///< Of the penalised loss; 0 where a coordinate is not free.
  Mask free;                      ///< False where a coordinate is pressed against a bound.

  SmoothRegion(const Constraints& limits, const Eigen::VectorXd& x,
               const Eigen::VectorXd& smooth_gradient)
      : lower(limits.lower),
        upper(limits.upper),
        penalty_slope(limits.l1),
        gradient(smooth_gradient),
        free(x.size()) {
    for (Index i = 0; i < x.size(); ++i) {
      if (limits.l1[i] > 0) {
        if (x[i] > 0 || (x[i] == 0 && gradient[i] < 0)) {
          lower[i] = std::max(lower[i], 0.0);
        } else {
          upper[i] = std::min(upper[i], 0.0);
          penalty_slope[i] = -limits.l1[i];
        }
        gradient[i] += penalty_slope[i];
      }
      free[i] = !(x[i] <= lower[i] && gradient[i] >= 0) && !(x[i] >= upper[i] && gradient[i] <= 0);
      if (!free[i]) gradient[i] = 0;
    }
  }

  /// The point that a step reaches when each coordinate stops at its bound.
  Eigen::VectorXd advance(const Eigen::VectorXd& x, const Eigen::VectorXd& direction,
                          double step) const {
    Eigen::VectorXd end(x.size());
    for (Index i = 0; i < x.size(); ++i) {
      end[i] = std::min(std::max(x[i] + step * direction[i], lower[i]), upper[i]);
    }
    return end;
  }

  /// The derivative of the penalised loss along that path, at its point x.
  double slope(const Eigen::VectorXd& x, const Eigen::VectorXd& smooth_gradient,
               const Eigen::VectorXd& direction) const {
    double sum = 0;
    for (Index i = 0; i < x.size(); ++i) {
      // A product, since the signs of a direction are too random for a branch.
      const double moving = std::max(direction[i] * (x[i] < upper[i] ? 1 : 0), 0.0) +
                            std::min(direction[i] * (x[i] > lower[i] ? 1 : 0), 0.0);
      if (moving != 0) sum += (smooth_gradient[i] + penalty_slope[i]) * moving;
    }
    return sum;
  }
};

}  // namespace unnorm::detail
