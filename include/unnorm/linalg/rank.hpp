// The numerical rank of a covariance, and a factor that spans just the directions which are real.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/linalg/moments.hpp"

namespace unnorm::detail {

/// The share of a variance that the rounding of sums over `count` terms leaves in doubt, in a
/// matrix of `size` columns.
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

/// The share of each column's variance that is in doubt.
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
};

/// The noise in what is left of variable j after regression on the pivots: its own, and theirs
/// times the squared coefficients.
UNNORM_LAZY double residual_noise(const RankFactor& found, Index j, const Eigen::VectorXd& noise) {
  Eigen::VectorXd coefficients = Eigen::VectorXd::Zero(noise.size());
  double total = noise[j];
  for (Index k = found.rank() - 1; k >= 0; --k) {
    const Index pivot = found.pivots[k];
    const auto column = found.factor.col(k);
    coefficients[pivot] = (column[j] - column.dot(coefficients)) / column[pivot];
    total += coefficients[pivot] * coefficients[pivot] * noise[pivot];
  }
  return total;
}

/// Cholesky's factorisation of a correlation matrix, which passes over each variable whose
/// unexplained share is within the noise, whatever its units. Variables are taken by falling
/// unexplained deviation, so that the rounding of a large one never leaks into a small one.
UNNORM_LAZY RankFactor factor_by_rank(const Eigen::MatrixXd& correlation,
                                      const Eigen::VectorXd& deviations,
                                      const Eigen::VectorXd& noise, Index max_rank) {
  double beyond_doubt = 0;  // a share so far above the pivots' noise needs no closer look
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
    beyond_doubt = std::max(beyond_doubt, std::sqrt(noise[pivot] / unexplained[pivot]) * 100);
    if (unexplained[pivot] > beyond_doubt ||
        unexplained[pivot] > residual_noise(found, pivot, noise)) {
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
