// One step of the modified Gram–Schmidt process.
#pragma once

#include "unnorm/core/types.hpp"

namespace unnorm::detail {

/// Subtracts from a column of a matrix its projections onto the orthonormal columns of `basis`.
template <class Target, class Basis>
void orthogonalize(Target column, const Basis& basis) {
  for (Index i = 0; i < basis.cols(); ++i) column -= basis.col(i).dot(column) * basis.col(i);
}

}  // namespace unnorm::detail
