// PCA from the n × n Gram matrix G = AᵀA, where A is the transposed data. If Gu = λu, then Au is a
// component times √λ.
#pragma once

#include "unnorm/pca/deflation.hpp"

namespace unnorm::detail {

/// The axes that belong to eigenvectors of the Gram matrix.
UNNORM_LAZY Axes axes_from_scores(const CentredData& transposed, const Eigen::MatrixXd& scores,
                                  const Eigen::VectorXd& values) {
  Axes axes{transposed.times(scores), values.head(scores.cols()).cwiseSqrt()};
  axes.directions.colwise().normalize();
  return axes;
}

/// The columns in the units that show their rank best: of variance 1, or less for a column whose
/// rounding would then hide the others.
UNNORM_LAZY PcaColumns equalized(PcaColumns columns) {
  constexpr double kMostNoise = 1e-10;  // the rounding variance that any column may bring
  for (Index j = 0; j < columns.mean.size(); ++j) {
    if (columns.deviations[j] == 0) continue;
    const double deviation = std::sqrt(std::min(1.0, kMostNoise / columns.noise[j]));
    columns.weights[j] *= deviation / columns.deviations[j];
    columns.deviations[j] = deviation;
  }
  return columns;
}

/// PCA from the Gram matrix. If that leaves the rank unclear, one of equalised columns decides.
UNNORM_LAZY Spectrum gram_route(const DataView& x, const PcaColumns& columns,
                                const PcaOptions& options) {
  const int threads = options.threads;
  const CentredData data(x, columns, true, threads);
  const SymmetricEigen solver(data.square(), threads);
  const Eigen::VectorXd& values = solver.values();
  const Eigen::VectorXd ratios = values / columns.total();
  const auto resolved = [&](Index count, Index rank) -> Spectrum {
    return {axes_from_scores(data, solver.vectors(count), values), rank, PcaRoute::gram};
  };
  if (columns.count_nonzero(values) == columns.max_rank) {
    const Index count = wanted_components(options, ratios, columns.max_rank);
    if (columns.resolves(values, count)) return resolved(count, columns.max_rank);
  }

  // Either the rank is deficient, or the rounding of large columns hides small ones.
  const PcaColumns equal = equalized(columns);
  const SymmetricEigen equal_solver(CentredData(x, equal, true, threads).square(), threads);
  const Index rank = equal.count_nonzero(equal_solver.values());
  const Index count = wanted_components(options, ratios, rank);
  if (columns.resolves(values, count)) return resolved(count, rank);
  // Directions beyond the rank still hold digits of the smallest variances. But their rounding must
  // not pass for a small column.
  const double smallest = columns.smallest_variance();
  const Index kept = columns.floor(0) < 1e-16 * smallest ? x.rows() : rank;
  return {axes_by_deflation(data.times(equal_solver.vectors(kept)), count, threads), rank,
          PcaRoute::gram};
}

}  // namespace unnorm::detail
