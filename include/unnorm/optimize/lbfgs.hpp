// The optimiser of every full-batch fit: preconditioned L-BFGS with bounds and an L1 penalty.
#pragma once

#include <functional>

#include "unnorm/core/errors.hpp"
#include "unnorm/optimize/preconditioner.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Returns the loss at x and writes its gradient. Where it is undefined it returns NaN or ∞.
using Objective = std::function<double(const Eigen::VectorXd& x, Eigen::VectorXd& gradient)>;

/// Options of `minimize`.
struct MinimizeOptions {
  /// The most steps to take.
  int max_iterations = 1000;
  /// A gain too small to pursue, in the units of the loss. The search has converged when
  /// ½ gᵀH⁻¹g ≤ tolerance, or, at a kink, when a fresh start gains no more than that.
  double tolerance = 1e-12;
  /// The relative rounding error of the loss. The tolerance is at least this share of |loss|.
  double resolution = 1e-15;
  /// Bounds and an L1 penalty.
  Constraints constraints{};
  /// Estimates the curvature at a point. It is called at iterations 0, 2, 4, 8, … and at each fresh
  /// start. With it, nothing depends on the units of the parameters.
  std::function<Preconditioner(const Eigen::VectorXd& x)> precondition{};
  /// Called after each step; returning false cancels.
  ProgressCallback progress{};
  /// The name that `progress` is told.
  std::string_view stage = "fitting";
};

/// The result of `minimize`.
struct Minimum {
  Eigen::VectorXd x{};  ///< The best point found.
  Summary summary{};    ///< How the search went. Its loss includes the L1 penalty.
};

/// Finds a local minimum from `start`. Trial points where the objective is not finite are backed
/// away from, and kinks such as those of |x| are allowed.
UNNORM_LAZY Minimum minimize(const Objective& objective, const Eigen::VectorXd& start,
                             const MinimizeOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/optimize/lbfgs_impl.hpp"
#endif
