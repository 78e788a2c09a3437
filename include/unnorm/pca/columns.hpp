// What each route of PCA knows of the columns, and what it hands back.
#pragma once

#include <cmath>

#include "unnorm/linalg/axes.hpp"
#include "unnorm/linalg/rank.hpp"
#include "unnorm/pca/options.hpp"

namespace unnorm::detail {

/// The most rows of a covariance or Gram matrix, which then takes 3.2 GB.
inline constexpr Index kMaxSquareSize = 20'000;

/// How many components with variance the options ask for. `ratios` are the leading shares of the
/// variance, falling.
inline Index wanted_components(const PcaOptions& options, const Eigen::VectorXd& ratios,
                               Index rank) {
  if (options.components > 0) return std::min(options.components, rank);
  if (options.variance_share == 0 || options.variance_share == 1) return rank;
  constexpr double kRounding = 1e-12;  // 0.8 is reached by a ratio of 0.8, however that was rounded
  const double enough = options.variance_share * (1 - kRounding);
  Index count = 0;
  for (double held = 0; count < rank && held < enough; ++count) held += ratios[count];
  return count;
}

/// Routes work on (x − mean) · weights, whose largest standard deviation is 1.
struct PcaColumns {
  UNNORM_LAZY PcaColumns(Index row_count, Eigen::VectorXd means,
                         const Eigen::VectorXd& raw_deviations, double epsilon, bool standardize)
      : rows(row_count),
        mean(std::move(means)),
        deviations(raw_deviations),
        resolved(epsilon > 1e-10 ? 1e-10 : kResolved) {
    const Index d = mean.size();
    scale = weights = noise = Eigen::VectorXd::Ones(d);
    for (Index j = 0; j < d; ++j) {
      noise[j] = input_noise(mean[j], deviations[j], epsilon, d);
      if (noise[j] >= 1) weights[j] = deviations[j] = 0;
      if (standardize && deviations[j] > 0) scale[j] = deviations[j];
    }
    deviations.array() /= scale.array();
    max_rank = std::min<Index>(rows - 1, (deviations.array() > 0).count());
    if (max_rank > 0) unit = deviations.maxCoeff();
    deviations /= unit;
    weights.array() /= scale.array() * unit;
  }

  /// The sum of the working variances.
  UNNORM_LAZY double total() const { return deviations.squaredNorm(); }

  /// The least working variance of a column that is not constant.
  UNNORM_LAZY double smallest_variance() const {
    return (deviations.array() > 0).select(deviations.cwiseAbs2(), 1).minCoeff();
  }

  /// The eigenvalue up to which a direction may be nothing but rounding, given the largest one.
  UNNORM_LAZY double floor(double largest) const {
    const Eigen::VectorXd variances = noise.cwiseProduct(deviations.cwiseAbs2());
    return variances.maxCoeff() + variances.sum() / static_cast<double>(rows - 1) +
           largest * arithmetic_noise(std::max(rows, mean.size()), std::min(rows, mean.size()));
  }

  /// How many of these falling eigenvalues exceed their rounding error: a lower bound on the rank.
  UNNORM_LAZY Index count_nonzero(const Eigen::VectorXd& values) const {
    return std::min<Index>(max_rank, (values.array() > floor(values[0])).count());
  }

  /// Whether the first `count` eigenvalues count towards the rank, and are good to eight digits,
  /// or six for data in float, although their errors are ε times the largest.
  UNNORM_LAZY bool resolves(const Eigen::VectorXd& values, Index count) const {
    return count == 0 ||
           (count <= count_nonzero(values) && values[count - 1] >= resolved * values[0]);
  }

  static constexpr double kResolved = 1e-8;  // about √ε

  Index rows;
  Eigen::VectorXd mean;
  Eigen::VectorXd deviations;  ///< Of the working columns; 0 for one that is constant to rounding.
  double resolved;             ///< The least share of the largest eigenvalue that has those digits.
  Eigen::VectorXd scale;       ///< What `standardize` divides by, or 1.
  Eigen::VectorXd weights;     ///< 1 / (scale · unit), or 0 for a constant.
  Eigen::VectorXd noise;       ///< The share of each variance that may be rounding of the input.
  double unit = 1;             ///< The size of a working deviation of 1.
  Index max_rank = 0;          ///< What the shape and the constant columns allow.
};

/// The result of a route, in working units.
struct Spectrum {
  Axes axes{};  ///< At least the wanted ones, and none without variance.
  Index rank = 0;
  PcaRoute route = PcaRoute::covariance;
  bool rank_is_exact = true;
  Status status = Status::converged;
  int iterations = 0;

  /// How many of the axes the options ask for.
  UNNORM_LAZY Index wanted(const PcaOptions& options, const PcaColumns& columns) const {
    return wanted_components(options, axes.deviations.cwiseAbs2() / columns.total(),
                             axes.deviations.size());
  }
};

}  // namespace unnorm::detail
