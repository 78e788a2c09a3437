// The map to uncorrelated coordinates of unit variance, in which other estimators work.
#pragma once

#include "unnorm/linalg/axes.hpp"
#include "unnorm/linalg/moments.hpp"
#include "unnorm/linalg/rank.hpp"

namespace unnorm::detail {

/// Whitening by the k leading principal components, with the order and signs of `fit_pca`.
struct Whitening {
  Eigen::VectorXd mean{};      ///< The mean of the data.
  Eigen::MatrixXd forward{};   ///< k × d: z = forward (x − mean) has covariance I.
  Eigen::MatrixXd backward{};  ///< d × k: x = mean + backward z.
  Index rank = 0;              ///< The numerical rank of the centred data, which may exceed k.
  double log_abs_det = 0;      ///< ln of the volume factor of `forward`: −½ Σ ln variance.
};

/// `components` = 0, or more than the numerical rank, gives the rank. Constant data gives k = 0.
UNNORM_LAZY Whitening whitening(const Moments& moments, Index components) {
  const Eigen::VectorXd deviations = moments.standard_deviations();
  RankFactor found =
      factor_by_rank(moments.correlation(), deviations, rounding_noise(moments), moments.count - 1);
  Axes axes = axes_by_rotations(std::move(found.factor), deviations);
  fix_signs(axes.directions);

  const Index rank = axes.deviations.size();
  const Index kept = components > 0 ? std::min(components, rank) : rank;
  const Index d = deviations.size();
  Whitening result{moments.mean, Eigen::MatrixXd(kept, d), Eigen::MatrixXd(d, kept), rank};
  for (Index k = 0; k < kept; ++k) {
    result.forward.row(k) = axes.directions.col(k) / axes.deviations[k];
    result.backward.col(k) = axes.directions.col(k) * axes.deviations[k];
    result.log_abs_det -= std::log(axes.deviations[k]);
  }
  return result;
}

}  // namespace unnorm::detail
