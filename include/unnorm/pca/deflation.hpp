// Small variances beside large ones, where there are too many columns for rotations alone.
#pragma once

#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca/columns.hpp"

namespace unnorm::detail {

/// The `count` leading axes of R Rᵀ, where R = `rest` has rows of any sizes.
/// Each round sets aside the axes that RᵀR resolves, and takes them out of the other
/// columns.
UNNORM_LAZY Axes axes_by_deflation(Eigen::MatrixXd rest, Index count, int threads) {
  Eigen::MatrixXd found(rest.rows(), count);
  Eigen::MatrixXd directions(rest.rows(), count);
  Index done = 0;
  while (done < count) {
    const double unit = unit_near(rest.cwiseAbs().maxCoeff());
    const Eigen::MatrixXd scaled = rest / unit;
    const SymmetricEigen solver(inner_square(scaled, threads), threads);
    const Eigen::VectorXd& values = solver.values();
    if (!(values[0] > 0)) break;
    const Index resolved = std::min<Index>(
        count - done, (values.array() >= PcaColumns::kResolved * values[0]).count());
    const bool last = done + resolved == count;
    rest = product(rest, solver.vectors(last ? resolved : rest.cols()), threads);
    for (Index k = 0; k < resolved; ++k, ++done) {
      found.col(done) = rest.col(k);
      directions.col(done) = rest.col(k) / unit / std::sqrt(values[k]);
    }
    rest = rest.rightCols(rest.cols() - resolved).eval();
    for (int pass = 0; pass < 2 && !last; ++pass) {
      const DataView known = directions.leftCols(done);
      rest -= product(known, inner_products(known, rest, threads), threads);
    }
  }
  // The columns are nearly orthogonal by now, so few rotations are left to do.
  return axes_by_rotations(found.leftCols(done), Eigen::VectorXd::Ones(found.rows()));
}

/// At least the `count` leading axes of R Rᵀ, by rotations alone where those are affordable.
UNNORM_LAZY Axes axes_of_root(Eigen::MatrixXd root, Index count, int threads) {
  constexpr Index kAffordable = 256;
  const Index size = root.rows();
  if (root.cols() > kAffordable) {
    count = std::min(count, root.cols());
    return axes_by_deflation(std::move(root), count, threads);
  }
  return axes_by_rotations(std::move(root), Eigen::VectorXd::Ones(size));
}

}  // namespace unnorm::detail
