// The Cholesky factor of FᵀF, which is made anew whenever the set of free coordinates changes.
#pragma once

#include <optional>

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

template <class Lazy>
struct GramPreconditioner<Lazy>::Dense {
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

template <class Lazy>
GramPreconditioner<Lazy>::GramPreconditioner(Eigen::MatrixXd rows, double damping, int threads)
    : inverse_norms_(rows.cols()), has_effect_(rows.cols()) {
  for (Index j = 0; j < rows.cols(); ++j) {
    const double largest = rows.col(j).cwiseAbs().maxCoeff();
    const double inverse = 1 / (largest * (rows.col(j) / largest).norm());
    // A parameter with no effect here, such as a location whose amplitude is 0, gets no units.
    has_effect_[j] = largest != 0;
    inverse_norms_[j] = is_finite(inverse) ? inverse : 1;
    rows.col(j) *= inverse_norms_[j];
    if (!is_finite(inverse)) rows.col(j).setZero();
  }
  if (rows.cols() > std::max(rows.rows(), kAlwaysDense)) return;
  dense_ = std::make_shared<Dense>();
  dense_->correlation = inner_square(rows, threads);
  for (Index j = 0; j < rows.cols(); ++j) dense_->correlation(j, j) = 1 + damping;
}

template <class Lazy>
Eigen::VectorXd GramPreconditioner<Lazy>::operator()(const Eigen::VectorXd& gradient,
                                                     const Mask& free) const {
  Eigen::VectorXd scaled = gradient.cwiseProduct(inverse_norms_);
  if (dense_) {
    const Cholesky& cholesky = dense_->factor(free);
    if (cholesky.succeeded()) cholesky.solve(scaled.data());
  }
  return scaled.cwiseProduct(inverse_norms_);
}

}  // namespace unnorm::detail
