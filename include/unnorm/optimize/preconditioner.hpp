// Estimates of curvature that give L-BFGS its units and its first guess.
#pragma once

#include <functional>
#include <memory>

#include "unnorm/optimize/constraints.hpp"

namespace unnorm {

/// Applies the inverse of a positive definite estimate of the Hessian to a gradient. Only the
/// coordinates marked free take part: the gradient is 0 in the others, and their result is ignored.
using Preconditioner = std::function<Eigen::VectorXd(const Eigen::VectorXd&, const Mask& free)>;

namespace detail {

/// Up to this many parameters the full matrix of the curvature costs less than a few evaluations.
inline constexpr Index kAlwaysDense = 600;

/// The preconditioner for H = FᵀF, where each row of F is a gradient or a sketch of several.
/// Columns are normalised before any product, so parameters may have any units. If they are many,
/// and F has too few rows to span them, only the diagonal is kept. Copies share their factor.
template <class = void>
class GramPreconditioner {
 public:
  /// `damping` is added to the unit diagonal, for directions that the rows do not span.
  explicit GramPreconditioner(Eigen::MatrixXd rows, double damping = 1e-12, int threads = 1);

  /// 1 over the length of each column of F.
  const Eigen::VectorXd& inverse_norms() const { return inverse_norms_; }

  /// Which columns of F are not 0.
  const Mask& has_effect() const { return has_effect_; }

  Eigen::VectorXd operator()(const Eigen::VectorXd& gradient, const Mask& free) const;

 private:
  struct Dense;

  Eigen::VectorXd inverse_norms_;
  Mask has_effect_;
  std::shared_ptr<Dense> dense_;
};

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/optimize/preconditioner_impl.hpp"
#endif
