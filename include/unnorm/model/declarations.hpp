// The checks behind `with_support` and `with_start`, which several models offer.
#pragma once

#include "unnorm/core/support.hpp"

namespace unnorm::detail {

/// The support, if it suits a model of this dimension.
UNNORM_LAZY Support checked_support(const Support& support, Index dimension) {
  check_support_size(Check("with_support"), support, dimension);
  return support;
}

/// A copy of the start, if it suits a model with this many parameters.
UNNORM_LAZY Eigen::VectorXd checked_start(const DataView& parameters, Index count) {
  const Check check("with_start");
  Eigen::VectorXd start = as_vector(check, "parameters", parameters);
  check.size("parameters", start.size(), count);
  check.finite("parameters", start);
  return start;
}

}  // namespace unnorm::detail
