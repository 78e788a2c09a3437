// The Cholesky factor, on the library's block kernel. Eigen's LLT brings its whole blocked matrix
// product along, which costs each user seconds of compile time.
#pragma once

#include <cmath>
#include <utility>

#include "unnorm/linalg/cross_products.hpp"

namespace unnorm::detail {

/// A = L Lᵀ, from the lower triangle of A.
class Cholesky {
 public:
  UNNORM_LAZY explicit Cholesky(Eigen::MatrixXd matrix) : lower_(std::move(matrix)) {
    for (Index j = 0; j < size() && succeeded_; ++j) {
      if (j > 0 && j % kBlockRows == 0) subtract_panel(j);
      double* column = &lower_(0, j);
      std::fill_n(column, j, 0.0);
      for (Index k = j - j % kBlockRows; k < j; ++k) subtract(column, lower_(j, k), k, j);
      succeeded_ = column[j] > 0;
      const double root = std::sqrt(column[j]);
      for (Index i = j; i < size(); ++i) column[i] /= root;
    }
  }

  /// Whether A is positive definite. If not, nothing else here has a meaning.
  bool succeeded() const { return succeeded_; }
  /// L.
  const Eigen::MatrixXd& lower() const { return lower_; }

  /// Replaces the vector at b, which is 0 before position `first`, by L⁻¹ b.
  UNNORM_LAZY void solve_lower(double* b, Index first = 0) const {
    for (Index k = first; k < size(); ++k) subtract(b, b[k] /= lower_(k, k), k, k + 1);
  }

  /// Replaces the vector at b by A⁻¹ b.
  UNNORM_LAZY void solve(double* b) const {
    solve_lower(b);
    for (Index k = size() - 1; k >= 0; --k) {
      const Index later = size() - 1 - k;
      b[k] -= Run(b + k + 1, later).dot(Run(&lower_(k, k) + 1, later));
      b[k] /= lower_(k, k);
    }
  }

  /// L⁻¹, which whitens if A is a covariance.
  UNNORM_LAZY Eigen::MatrixXd inverse_lower() const {
    Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size(), size());
    for (Index j = 0; j < size(); ++j) solve_lower(&inverse(0, j), j);
    return inverse;
  }

  /// ln det A.
  UNNORM_LAZY double log_determinant() const { return 2 * lower_.diagonal().array().log().sum(); }

 private:
  using Run = Eigen::Map<const Eigen::VectorXd>;

  Index size() const { return lower_.rows(); }

  /// Subtracts the outer product of the kBlockRows columns before `first` from all later ones.
  UNNORM_LAZY void subtract_panel(Index first) {
    constexpr Index kStrip = 12;  // whole tiles of the kernel
    const Index rest = size() - first;
    const Block<double> panel =
        lower_.block(first, first - kBlockRows, rest, kBlockRows).transpose();
    const Block<double> negated = -panel;
    for (Index top = 0; top < rest; top += kPanelColumns) {
      const Index rows = std::min(kPanelColumns, rest - top);
      for (Index j = 0; j < top + rows; j += kStrip) {
        add_column_inner_products<double>(&negated(0, j), std::min(kStrip, rest - j),
                                          &panel(0, top), rows,
                                          {&lower_(first + top, first + j), size(), 1});
      }
    }
  }

  /// b −= factor · column k of L, from row `first` on.
  UNNORM_LAZY void subtract(double* b, double factor, Index k, Index first) const {
    const Index count = size() - first;
    Eigen::Map<Eigen::VectorXd>(b + first, count) -= factor * Run(&lower_(0, k) + first, count);
  }

  Eigen::MatrixXd lower_;
  bool succeeded_ = true;
};

}  // namespace unnorm::detail
