// Gram–Schmidt on the columns of a matrix of gradients F. Unlike a factor of H = FᵀF it does not
// square the condition, so it tells features such as x and x² of far-off data from redundant ones.
#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// A direction in parameter space for each free coordinate. The last coordinate comes first, and
/// then the others in order; a direction moves its own coordinate and those before it.
struct OrthogonalBasis {
  /// F times an independent direction is a unit vector, orthogonal to those of the others. F times
  /// a flat one is what is left of its unit column, and at most `tolerance` long.
  Eigen::MatrixXd directions;
  std::vector<Index> coordinates;  ///< The coordinate that each direction brings in.
  std::vector<Index> flat;         ///< The directions that are flat.
  Eigen::VectorXd norms;           ///< Of the columns of F; 1 for a column of zeros.

  UNNORM_LAZY OrthogonalBasis(Eigen::MatrixXd rows, const Mask& free, double tolerance)
      : directions(Eigen::MatrixXd::Zero(free.size(), free.count())),
        norms(Eigen::VectorXd::Ones(free.size())) {
    // F = Q R on the normalised columns, where R has a row of the identity for each flat one.
    Eigen::MatrixXd R = Eigen::MatrixXd::Zero(free.count(), free.count());
    std::vector<Index> independent;
    for (Index place = 0; place < free.size(); ++place) {
      const Index j = (place + free.size() - 1) % free.size();
      if (!free[j]) continue;
      const Index k = std::ssize(coordinates);
      coordinates.push_back(j);
      norms[j] = normalize(rows, j);
      for (int pass = 0; pass < 2; ++pass) {  // the second removes the rounding of the first
        for (const Index before : independent) {
          const double share = rows.col(coordinates[before]).dot(rows.col(j));
          rows.col(j) -= share * rows.col(coordinates[before]);
          R(before, k) += share;
        }
      }
      // Back substitution is backward stable. Combining the earlier directions would square the
      // condition wherever two pairs of columns are nearly parallel.
      Eigen::VectorXd z = Eigen::VectorXd::Unit(k + 1, k);
      R(k, k) = 1;
      for (Index i = k; i >= 0; --i) {
        if (z[i] == 0) continue;
        z[i] /= R(i, i);
        z.head(i) -= z[i] * R.col(i).head(i);
      }
      // The rounding of each column enters what is left in proportion to its coefficient.
      const double left = rows.col(j).norm();
      const bool is_flat = !(left > tolerance * z.lpNorm<Eigen::Infinity>());
      (is_flat ? flat : independent).push_back(k);
      rows.col(j) /= R(k, k) = is_flat ? 1 : left;
      for (Index i = 0; i <= k; ++i) {
        directions(coordinates[i], k) = z[i] / R(k, k) / norms[coordinates[i]];
      }
    }
  }

 private:
  UNNORM_LAZY static double normalize(Eigen::MatrixXd& rows, Index j) {
    const double largest = rows.col(j).cwiseAbs().maxCoeff();
    const double norm = largest * (rows.col(j) / largest).norm();
    const bool usable = is_finite(norm) && is_finite(1 / norm);
    if (usable) rows.col(j) /= norm;
    if (!usable) rows.col(j).setZero();
    return usable ? norm : 1;
  }
};

/// The preconditioner for H = FᵀF where that is too ill-conditioned to be formed.
class OrthogonalPreconditioner {
 public:
  OrthogonalPreconditioner(Eigen::MatrixXd rows, double tolerance)
      : rows_(std::move(rows)), tolerance_(tolerance) {}

  Eigen::VectorXd operator()(const Eigen::VectorXd& gradient, const Mask& free) {
    if (!basis_ || (built_for_ != free).any()) basis_.emplace(rows_, free, tolerance_);
    built_for_ = free;
    Eigen::VectorXd step = Eigen::VectorXd::Zero(gradient.size());
    for (Index k = 0; k < basis_->directions.cols(); ++k) {
      const double* direction = &basis_->directions(0, k);
      const double share =
          std::inner_product(direction, direction + step.size(), gradient.data(), 0.0);
      for (Index i = 0; i < step.size(); ++i) step[i] += share * direction[i];
    }
    return step;
  }

 private:
  Eigen::MatrixXd rows_;
  double tolerance_;
  std::optional<OrthogonalBasis> basis_;
  Mask built_for_;
};

}  // namespace unnorm::detail
