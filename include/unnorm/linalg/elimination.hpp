// Gaussian elimination with partial pivoting, by columns. Eigen's LU brings its whole blocked
// matrix product along, which costs seconds of compile time.
#pragma once

#include <cmath>

#include "unnorm/core/types.hpp"

namespace unnorm::detail {

/// Makes the square at the top of a matrix diagonal, by swapping columns and adding their
/// multiples.
UNNORM_LAZY Eigen::MatrixXd eliminated(Eigen::MatrixXd matrix) {
  for (Index k = 0, pivot = 0; k < matrix.cols(); ++k) {
    if (matrix.row(k).tail(matrix.cols() - k).cwiseAbs().maxCoeff(&pivot) == 0) continue;
    matrix.col(k).swap(matrix.col(k + pivot));
    for (Index j = 0; j < matrix.cols(); ++j) {
      if (j != k) matrix.col(j) -= matrix(k, j) / matrix(k, k) * matrix.col(k);
    }
  }
  return matrix;
}

/// ln |det A|, as a sum of logarithms, since the determinant itself soon overflows.
UNNORM_LAZY double log_abs_det(const Eigen::MatrixXd& a) {
  const Eigen::MatrixXd diagonal = eliminated(a);
  double sum = 0;
  for (Index k = 0; k < a.rows(); ++k) sum += std::log(std::abs(diagonal(k, k)));
  return sum;
}

/// B A⁻¹.
UNNORM_LAZY Eigen::MatrixXd right_divided(const Eigen::MatrixXd& b, const Eigen::MatrixXd& a) {
  Eigen::MatrixXd both(a.rows() + b.rows(), a.cols());
  both << a, b;
  both = eliminated(both);
  return both.bottomRows(b.rows()) * both.diagonal().cwiseInverse().asDiagonal();
}

}  // namespace unnorm::detail
