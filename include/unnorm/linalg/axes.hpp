// Principal axes: what every route of PCA, and whitening, ends in.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "unnorm/linalg/centering.hpp"
#include "unnorm/linalg/jacobi.hpp"

namespace unnorm::detail {

/// The leading eigenvectors of a covariance.
struct Axes {
  Eigen::MatrixXd directions{};  ///< d × k, orthonormal columns.
  Eigen::VectorXd deviations{};  ///< The roots of their eigenvalues, largest first.
};

/// The position of the entry of largest magnitude. Entries within 10⁻⁶ of it count as tied, so that
/// rounding cannot decide, and the first of them wins.
UNNORM_LAZY Index first_largest(const Eigen::Ref<const Eigen::VectorXd>& entries) {
  const double tied = (1 - 1e-6) * entries.cwiseAbs().maxCoeff();
  Index first = 0;
  while (std::abs(entries[first]) < tied) ++first;
  return first;
}

/// Makes the largest entry of each column positive.
UNNORM_LAZY void fix_signs(Eigen::MatrixXd& directions) {
  for (Index k = 0; k < directions.cols(); ++k) {
    if (directions(first_largest(directions.col(k)), k) < 0) directions.col(k) *= -1;
  }
}

/// The positions of the values, from the largest down; equal ones keep their order.
inline std::vector<Index> falling_order(const Eigen::VectorXd& values) {
  std::vector<Index> order(static_cast<std::size_t>(values.size()));
  std::iota(order.begin(), order.end(), Index{0});
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  });
  return order;
}

/// All axes of the covariance D F Fᵀ D, where F is a `factor` of full column rank of a correlation
/// matrix, and D holds the `deviations` of the variables.
UNNORM_LAZY Axes axes_by_rotations(Eigen::MatrixXd factor, const Eigen::VectorXd& deviations) {
  const Index count = factor.cols();
  Eigen::VectorXd units(count);
  for (Index k = 0; k < count; ++k) {
    factor.col(k).array() *= deviations.array();
    units[k] = unit_near(factor.col(k).cwiseAbs().maxCoeff());
    factor.col(k) /= units[k];
  }
  orthogonalize_columns(factor, units);

  Eigen::VectorXd lengths(count);
  for (Index k = 0; k < count; ++k) lengths[k] = factor.col(k).norm() * units[k];
  const std::vector<Index> order = falling_order(lengths);
  Axes axes{Eigen::MatrixXd(factor.rows(), count), Eigen::VectorXd(count)};
  for (Index k = 0; k < count; ++k) {
    axes.directions.col(k) = factor.col(order[k]) / factor.col(order[k]).norm();
    axes.deviations[k] = lengths[order[k]];
  }
  return axes;
}

}  // namespace unnorm::detail
