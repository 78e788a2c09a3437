// The numerical rank of a covariance, and a factor that spans only the directions with variance.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/linalg/moments.hpp"

namespace unnorm::detail {

/// The relative rounding error of a variance summed over `count` terms, among `size` columns.
inline double arithmetic_noise(Index count, Index size) {
  return std::numeric_limits<double>::epsilon() *
         (64 + static_cast<double>(size) + std::sqrt(static_cast<double>(count)) / 4);
}

/// The share of a column's variance that may be rounding of the input: of its offset, and of a sum
/// over all `columns` that may have made it. It is 1 for a constant.
inline double input_noise(double mean, double deviation, double epsilon, Index columns) {
  const double rounding = std::max(epsilon * std::abs(mean), std::numeric_limits<double>::min());
  if (!(deviation > rounding)) return 1;
  const double offset = mean / deviation;
  return epsilon * epsilon * (offset * offset + 4 + static_cast<double>(columns));
}

/// The share of each column's variance that may be rounding, of the input or of the sums.
UNNORM_LAZY Eigen::VectorXd rounding_noise(const Moments& moments) {
  const Index d = moments.mean.size();
  Eigen::VectorXd noise = moments.standard_deviations();
  for (Index j = 0; j < d; ++j) {
    noise[j] = input_noise(moments.mean[j], noise[j], moments.epsilon, d) +
               arithmetic_noise(moments.count, d);
  }
  return noise;
}

/// correlation ≈ factor factorᵀ, with a column of `factor` for each independent variable.
struct RankFactor {
  Eigen::MatrixXd factor{};
  std::vector<Index> pivots{};  ///< The independent variables, in the order of those columns.

  Index rank() const { return std::ssize(pivots); }

  /// The x with factorᵀ x = b that is 0 except at the pivots, by back substitution.
  UNNORM_LAZY Eigen::VectorXd solve_transposed(const Eigen::VectorXd& b) const {
    Eigen::VectorXd x = Eigen::VectorXd::Zero(factor.rows());
    for (Index k = rank() - 1; k >= 0; --k) {
      x[pivots[k]] = (b[k] - factor.col(k).dot(x)) / factor(pivots[k], k);
    }
    return x;
  }

  /// The noise in the residual of variable j after regression on the pivots: its own, and theirs
  /// times the squared coefficients.
  UNNORM_LAZY double residual_noise(Index j, const Eigen::VectorXd& noise) const {
    return noise[j] + solve_transposed(factor.row(j).head(rank())).cwiseAbs2().dot(noise);
  }
};

/// Cholesky's factorisation of a correlation matrix, which passes over each variable whose
/// unexplained share is within the noise, whatever its units. Variables are taken by falling
/// unexplained deviation, so that the rounding of a large one never enters a small one.
UNNORM_LAZY RankFactor factor_by_rank(const Eigen::MatrixXd& correlation,
                                      const Eigen::VectorXd& deviations,
                                      const Eigen::VectorXd& noise, Index max_rank) {
  double surely_independent = 0;  // a share so far above the noise skips residual_noise
  const Index d = correlation.cols();
  RankFactor found{Eigen::MatrixXd(d, std::min(d, max_rank))};
  Eigen::VectorXd unexplained = correlation.diagonal();
  Eigen::VectorXd open = Eigen::VectorXd::Ones(d);
  while (found.rank() < found.factor.cols()) {
    Index pivot = -1;
    double largest = 0;
    for (Index j = 0; j < d; ++j) {
      if (!(unexplained[j] > noise[j])) open[j] = 0;
      const double size = open[j] > 0 ? std::sqrt(unexplained[j]) * deviations[j] : 0;
      if (size > largest) pivot = j;
      largest = std::max(largest, size);
    }
    if (pivot < 0) break;
    surely_independent =
        std::max(surely_independent, std::sqrt(noise[pivot] / unexplained[pivot]) * 100);
    if (unexplained[pivot] > surely_independent ||
        unexplained[pivot] > found.residual_noise(pivot, noise)) {
      auto column = found.factor.col(found.rank());
      column = correlation.col(pivot);
      for (Index k = 0; k < found.rank(); ++k)
        column -= found.factor(pivot, k) * found.factor.col(k);
      column[pivot] = unexplained[pivot];
      column = column.cwiseProduct(open) / std::sqrt(unexplained[pivot]);
      unexplained -= column.cwiseAbs2();
      found.pivots.push_back(pivot);
    }
    open[pivot] = 0;
  }
  found.factor.conservativeResize(d, found.rank());
  return found;
}

}  // namespace unnorm::detail
