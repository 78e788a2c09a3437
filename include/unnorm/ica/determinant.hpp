// The volume factor of an unmixing matrix.
#pragma once

#include <Eigen/LU>
#include <cmath>

#include "unnorm/core/types.hpp"

namespace unnorm::detail {

/// ln |det A|, as a sum of logarithms, since the determinant itself soon overflows.
template <class Scalar>
Scalar log_abs_det(const Matrix<Scalar>& a) {
  const Eigen::PartialPivLU<Matrix<Scalar>> lu(a);
  Scalar sum = 0;
  for (Index i = 0; i < a.rows(); ++i) sum += std::log(std::abs(lu.matrixLU()(i, i)));
  return sum;
}

}  // namespace unnorm::detail
