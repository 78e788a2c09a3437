// Estimates of curvature that give L-BFGS its units and its first guess.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "unnorm/core/floating_point.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/optimize/constraints.hpp"

namespace unnorm {

/// Applies the inverse of a positive definite estimate of the Hessian to a gradient. Only the
/// coordinates marked free take part: the gradient is 0 in the others, and their result is ignored.
using Preconditioner = std::function<Eigen::VectorXd(const Eigen::VectorXd&, const Mask& free)>;

namespace detail {

/// Up to this many parameters the full matrix of the curvature costs less than a few evaluations.
inline constexpr Index kAlwaysDense = 600;

/// The preconditioner for H = FᵀF, where each row of F is a gradient or a sketch of several.
/// Columns are normalised before any product, so parameters may have any units. If they are many,
/// and F has too few rows to span them, only the diagonal is kept. Copies share their factor.
template <class = void>
class GramPreconditioner {
 public:
  /// `damping` is added to the unit diagonal, for directions that the rows do not span.
  explicit GramPreconditioner(Eigen::MatrixXd rows, double damping = 1e-12, int threads = 1)
      : inverse_norms_(rows.cols()) {
    for (Index j = 0; j < rows.cols(); ++j) {
      const double largest = rows.col(j).cwiseAbs().maxCoeff();
      const double inverse = 1 / (largest * (rows.col(j) / largest).norm());
      // A parameter with no effect here, such as a location whose amplitude is 0, gets no units.
      inverse_norms_[j] = is_finite(inverse) ? inverse : 1;
      rows.col(j) *= inverse_norms_[j];
      if (!is_finite(inverse)) rows.col(j).setZero();
    }
    if (rows.cols() > std::max(rows.rows(), kAlwaysDense)) return;
    const auto source = [&](Index b, Block<double>& out) {
      out.setZero(kBlockRows, rows.cols());
      for (Index j = 0; j < rows.cols(); ++j) {
        std::copy_n(&rows(b * kBlockRows, j), rows_in_block(rows.rows(), b), &out(0, j));
      }
    };
    dense_ = std::make_shared<Dense>();
    dense_->correlation =
        cross_products(block_count(rows.rows()), rows.cols(), source, threads).products;
    for (Index j = 0; j < rows.cols(); ++j) dense_->correlation(j, j) = 1 + damping;
  }

  /// 1 over the length of each column of F.
  const Eigen::VectorXd& inverse_norms() const { return inverse_norms_; }

  Eigen::VectorXd operator()(const Eigen::VectorXd& gradient, const Mask& free) const {
    Eigen::VectorXd scaled = gradient.cwiseProduct(inverse_norms_);
    if (dense_) {
      const Cholesky& cholesky = dense_->factor(free);
      if (cholesky.succeeded()) cholesky.solve(scaled.data());
    }
    return scaled.cwiseProduct(inverse_norms_);
  }

 private:
  struct Dense {
    Eigen::MatrixXd correlation;
    std::optional<Cholesky> cholesky;
    Mask factored_for;

    const Cholesky& factor(const Mask& free) {
      if (cholesky && (factored_for == free).all()) return *cholesky;
      Eigen::MatrixXd reduced = correlation;
      for (Index j = 0; j < free.size(); ++j) {
        if (free[j]) continue;
        for (Index i = 0; i < free.size(); ++i) reduced(i, j) = reduced(j, i) = 0;
        reduced(j, j) = 1;
      }
      factored_for = free;
      return cholesky.emplace(std::move(reduced));
    }
  };

  Eigen::VectorXd inverse_norms_;
  std::shared_ptr<Dense> dense_;
};

}  // namespace detail
}  // namespace unnorm
