// The checks behind `with_support`, `with_start` and `with_names`, which several models offer.
#pragma once

#include <string>
#include <vector>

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

/// The names, if there is one for each of this many parameters.
inline std::vector<std::string> checked_names(std::vector<std::string> names, Index count) {
  Check("with_names").size("names", std::ssize(names), count);
  return names;
}

/// Name k of those, or "θ[k]" if none were given.
inline std::string name_among(const std::vector<std::string>& names, Index k) {
  return names.empty() ? text("θ[", k, "]") : names[k];
}

}  // namespace unnorm::detail
