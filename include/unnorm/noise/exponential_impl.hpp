// Fits exponential noise to data.
#pragma once

#include "unnorm/linalg/centering.hpp"
#include "unnorm/noise/exponential.hpp"

namespace unnorm {

template <Real S>
ExponentialNoise<S> ExponentialNoise<S>::fit(const DataView& X, int threads) {
  const detail::Check check("ExponentialNoise::fit");
  check.data("X", X, threads);
  const Eigen::VectorXd means = detail::centering(X, threads).shift;
  for (Index j = 0; j < X.cols(); ++j) {
    for (Index i = 0; i < X.rows(); ++i) {
      if (X(i, j) >= 0) continue;
      check.refuse("X is ", X(i, j), " at row ", i, ", column ", j, ", but must not be negative");
    }
    check.positive(detail::text("the mean of column ", j, " of X"), means[j]);
  }
  return ExponentialNoise(means);
}

}  // namespace unnorm
