// Small variances beside large ones: by deflation where there are too many columns for rotations,
// and by two more passes over the data where a covariance has lost their digits.
#pragma once

#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca/centred_data.hpp"

namespace unnorm::detail {

/// The `count` leading axes of R Rᵀ, where R = `rest` has rows of any sizes.
/// Each round sets aside the axes that RᵀR resolves, and projects them out of the other columns.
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

/// Whether the first `count` variances are good to eight digits. The error of each is about ε times
/// the variance that its direction would have if the columns did not cancel.
UNNORM_LAZY bool have_eight_digits(const Axes& axes, Index count, const PcaColumns& columns) {
  for (Index k = 0; k < count; ++k) {
    const double gross = axes.directions.col(k).cwiseProduct(columns.deviations).norm();
    if (axes.deviations[k] < std::sqrt(PcaColumns::kResolved) * gross) return false;
  }
  return true;
}

/// The `count` leading axes, from `rough` ones that span the data A. Scores along those are nearly
/// uncorrelated, so nothing cancels in making them an orthonormal Q. Then AᵀA = R Rᵀ for R = AᵀQ.
UNNORM_LAZY Axes refined_axes(CentredData data, const Axes& rough, Index count, int threads) {
  const Eigen::MatrixXd whitener = rough.directions * rough.deviations.cwiseInverse().asDiagonal();
  const SymmetricEigen scores(data.square_of_product(whitener), threads);
  const Index rank = (scores.values().array() > PcaColumns::kResolved).count();
  Eigen::MatrixXd correction = scores.vectors(rank);
  for (Index k = 0; k < rank; ++k) correction.col(k) /= std::sqrt(scores.values()[k]);
  return axes_by_deflation(data.square_times(product(whitener, correction, threads)),
                           std::min(count, rank), threads);
}

}  // namespace unnorm::detail
