// PCA from the n × n Gram matrix G = AᵀA, where A is the transposed data. If Gu = λu, then Au is a
// component times √λ.
#pragma once

#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca/centred_data.hpp"
#include "unnorm/pca/deflation.hpp"

namespace unnorm::detail {

/// The axes that belong to eigenvectors of the Gram matrix.
UNNORM_LAZY Axes axes_from_scores(const CentredData& transposed, const Eigen::MatrixXd& scores,
                                  const Eigen::VectorXd& values) {
  Axes axes{transposed.times(scores), values.head(scores.cols()).cwiseSqrt()};
  for (Index k = 0; k < scores.cols(); ++k) axes.directions.col(k) /= axes.directions.col(k).norm();
  return axes;
}

/// The columns in the units that show their rank best: of variance 1, but for those whose rounding
/// would then hide the others.
UNNORM_LAZY PcaColumns equalized(PcaColumns columns) {
  constexpr double kMostNoise = 1e-10;
  for (Index j = 0; j < columns.mean.size(); ++j) {
    if (columns.deviations[j] == 0) continue;
    const double deviation = std::sqrt(std::min(1.0, kMostNoise / columns.noise[j]));
    columns.weights[j] *= deviation / columns.deviations[j];
    columns.deviations[j] = deviation;
  }
  return columns;
}

/// The route itself, which takes a second Gram matrix only if the first leaves doubt.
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
  if (columns.count_real(values) == columns.max_rank) {
    const Index count = wanted_components(options, ratios, columns.max_rank);
    if (columns.resolves(values, count)) return resolved(count, columns.max_rank);
  }

  // Either the rank is deficient, or large columns have drowned small ones.
  const PcaColumns equal = equalized(columns);
  const SymmetricEigen equal_solver(CentredData(x, equal, true, threads).square(), threads);
  const Index rank = equal.count_real(equal_solver.values());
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
