// PCA from the d × d covariance.
#pragma once

#include <optional>

#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca/columns.hpp"
#include "unnorm/pca/deflation.hpp"

namespace unnorm::detail {

/// Rotations are the most exact, and serve wherever they are quick. Otherwise a tridiagonal
/// reduction does, if it resolves the wanted variances.
UNNORM_LAZY Spectrum covariance_route(const Moments& moments, const PcaColumns& columns,
                                      const PcaOptions& options) {
  constexpr Index kQuickByRotations = 64;
  const Eigen::VectorXd& deviations = columns.deviations;
  std::optional<RankFactor> found;
  const auto factor = [&] {
    found = factor_by_rank(moments.correlation(), deviations, rounding_noise(moments),
                           columns.max_rank);
    return found->rank();
  };
  if (deviations.size() <= kQuickByRotations) {
    const Index rank = factor();
    return {axes_by_rotations(std::move(found->factor), deviations), rank};
  }

  Eigen::MatrixXd covariance = moments.correlation();
  for (Index j = 0; j < deviations.size(); ++j) {
    covariance.col(j).array() *= deviations.array() * deviations[j];
  }
  const SymmetricEigen solver(std::move(covariance), options.threads);
  const Eigen::VectorXd& values = solver.values();
  const Index rank = columns.count_real(values) < columns.max_rank ? factor() : columns.max_rank;
  const Index count = wanted_components(options, values / columns.total(), rank);
  if (columns.resolves(values, count)) {
    return {{solver.vectors(count), values.head(count).cwiseSqrt()}, rank};
  }

  if (!found) factor();
  Eigen::MatrixXd& root = found->factor;
  for (Index k = 0; k < root.cols(); ++k) root.col(k).array() *= deviations.array();
  return {axes_of_root(std::move(root), count, options.threads), found->rank()};
}

}  // namespace unnorm::detail
