// The Gaussian model's mean and start, which factorise a matrix.
#pragma once

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/moments.hpp"
#include "unnorm/model/gaussian.hpp"

namespace unnorm {
namespace detail {

/// The precision matrix of data with this covariance.
UNNORM_LAZY Eigen::MatrixXd precision_of(const Check& check, const Eigen::MatrixXd& covariance) {
  const Cholesky cholesky(covariance);
  // The share of each variance that the columns before it leave unexplained. Below 10⁻¹³, it is
  // rounding error.
  const auto shares = cholesky.lower().diagonal().array().square() / covariance.diagonal().array();
  if (!cholesky.succeeded() || shares.minCoeff() < 1e-13) {
    check.fail(Cause::degenerate_data,
               "X does not have full rank, so the precision has no finite optimum; drop ",
               "dependent columns, give more rows, or choose a sparser graph");
  }
  Eigen::MatrixXd result = Eigen::MatrixXd::Identity(covariance.rows(), covariance.rows());
  for (Index j = 0; j < result.cols(); ++j) cholesky.solve(&result(0, j));
  return result;
}

}  // namespace detail

template <Real S>
Eigen::VectorXd GaussianModel<S>::mean(const Eigen::VectorXd& parameters) const {
  const detail::Cholesky cholesky(precision(parameters));
  if (terms_.linear() == 0) return origin_;
  if (!cholesky.succeeded()) {
    detail::Check("mean").refuse("the precision is not positive definite, so there is no mean");
  }
  Eigen::VectorXd offset = parameters.head(dimension());
  cholesky.solve(offset.data());
  return origin_ + offset;
}

template <Real S>
Eigen::VectorXd GaussianModel<S>::start(const DataView& data) const {
  const detail::Check check("GaussianModel");
  check.data_to_fit("X", data, dimension());
  const detail::SerialEigen serial;
  const detail::Moments moments = detail::moments(data, 1);
  const Eigen::VectorXd offset = moments.mean - origin_;
  Eigen::MatrixXd K = moments.covariance();
  if (terms_.linear() == 0) K += offset.lazyProduct(offset.transpose());
  for (Index j = 0; j < dimension(); ++j) check_column(check, j, offset[j], K(j, j));
  if (std::ssize(terms_.pairs()) < dimension() * (dimension() + 1) / 2) {
    K = Eigen::VectorXd(K.diagonal().cwiseInverse()).asDiagonal();
  } else {
    K = detail::precision_of(check, K);
  }
  Eigen::VectorXd result(parameter_count());
  for (Index j = 0; j < terms_.linear(); ++j) result[j] = K.col(j).dot(offset);
  for (Index k = terms_.linear(); const auto& [i, j] : terms_.pairs()) result[k++] = K(i, j);
  return result;
}

template <Real S>
void GaussianModel<S>::check_column(const detail::Check& check, Index j, double offset,
                                    double variance) {
  if (!std::isnormal(static_cast<S>(1 / variance))) {
    check.fail(Cause::degenerate_data, "column ", j, " of X has variance ", variance,
               ", so its precision is not a finite number; drop the column if it is constant, or "
               "else rescale it");
  }
  // Far from the origin, u and u² are so nearly collinear that no optimiser can separate them.
  if (std::abs(offset) > kMaxDeviations * std::sqrt(variance)) {
    check.fail(Cause::precision_lost, "column ", j, " of X lies ",
               std::abs(offset) / std::sqrt(variance),
               " standard deviations from the origin, where natural parameters have too few ",
               "digits; give the model {.origin = X.colwise().mean()}");
  }
}

}  // namespace unnorm
