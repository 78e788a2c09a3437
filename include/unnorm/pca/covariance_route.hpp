// PCA from the d × d covariance.
#pragma once

#include <optional>

#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca/columns.hpp"
#include "unnorm/pca/deflation.hpp"

namespace unnorm::detail {

/// Jacobi rotations are the most exact, and serve wherever they are quick. Otherwise a tridiagonal
/// reduction does, if it resolves the wanted variances.
UNNORM_LAZY Spectrum covariance_route(const Moments& moments, const PcaColumns& columns,
                                      const PcaOptions& options) {
  constexpr Index kQuickByRotations = 64;  // columns; beyond, the sweeps dominate the time
  constexpr Index kAffordable = 256;  // where the reduction fails; beyond, deflation is quicker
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
  covariance = deviations.asDiagonal() * covariance * deviations.asDiagonal();
  const SymmetricEigen solver(std::move(covariance), options.threads);
  const Eigen::VectorXd& values = solver.values();
  const Index rank = columns.count_nonzero(values) < columns.max_rank ? factor() : columns.max_rank;
  const Index count = wanted_components(options, values / columns.total(), rank);
  if (columns.resolves(values, count)) {
    return {{solver.vectors(count), values.head(count).cwiseSqrt()}, rank};
  }

  if (!found) factor();
  const Index real = found->rank();
  if (real <= kAffordable) return {axes_by_rotations(std::move(found->factor), deviations), real};
  return {axes_by_deflation(deviations.asDiagonal() * found->factor, std::min(count, real),
                            options.threads),
          real};
}

}  // namespace unnorm::detail
