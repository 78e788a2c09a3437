// Linear equations in a Hessian that may be singular.
#pragma once

#include <vector>

#include "unnorm/linalg/rank.hpp"

namespace unnorm::detail {

/// Solves H x = g among the independent coordinates of a positive semidefinite H, in any units. Of
/// equal choices it keeps the last coordinate, which is the intercept, and then the earliest.
class SemidefiniteSolver {
 public:
  /// `noise` is the relative rounding error of each diagonal entry.
  UNNORM_LAZY SemidefiniteSolver(Eigen::MatrixXd h, const Eigen::VectorXd& noise)
      : inverse_roots_(h.cols()) {
    const Index size = h.cols();
    Eigen::VectorXd priority(size);
    for (Index j = 0; j < size; ++j) {
      inverse_roots_[j] = h(j, j) > 0 ? 1 / std::sqrt(h(j, j)) : 0;
      priority[j] =
          j == size - 1 ? 2 : 1 - 0.1 * static_cast<double>(j) / static_cast<double>(size);
    }
    h = inverse_roots_.asDiagonal() * (h * inverse_roots_.asDiagonal());
    found_ = factor_by_rank(h, priority, noise, size);
  }

  const std::vector<Index>& independent() const { return found_.pivots; }

  /// x is 0 in the other coordinates.
  UNNORM_LAZY Eigen::VectorXd solve(const Eigen::VectorXd& g) const {
    Eigen::VectorXd rest = g.cwiseProduct(inverse_roots_);
    Eigen::VectorXd half(found_.rank());
    for (Index k = 0; k < found_.rank(); ++k) {
      half[k] = rest[found_.pivots[k]] / found_.factor(found_.pivots[k], k);
      rest -= half[k] * found_.factor.col(k);
    }
    return found_.solve_transposed(half).cwiseProduct(inverse_roots_);
  }

 private:
  Eigen::VectorXd inverse_roots_;
  RankFactor found_;
};

}  // namespace unnorm::detail
