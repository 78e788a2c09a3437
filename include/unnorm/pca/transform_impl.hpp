// The maps of a fitted Pca between data and scores.
#pragma once

#include "unnorm/linalg/projection.hpp"
#include "unnorm/pca/fit_pca.hpp"

namespace unnorm {
namespace detail {

/// With whitening, each score's deviation to this power, and 0 beyond the rank. Otherwise 1.
template <Real Scalar>
Eigen::VectorXd score_units(const Pca<Scalar>& pca, int power) {
  if (!pca.whiten) return Eigen::VectorXd::Ones(pca.variances.size());
  return pca.variances.unaryExpr([&](double v) { return v > 0 ? std::pow(v, 0.5 * power) : 0; });
}

/// The scores of x, in the `score_units` of this power.
template <Real Scalar>
Matrix<Scalar> pca_scores(const Pca<Scalar>& pca, const DataView& x, int power) {
  const Vector<Scalar> units = score_units(pca, power).template cast<Scalar>();
  return projected<Scalar>(
      x, pca.mean.template cast<double>(), pca.scale.template cast<double>().cwiseInverse(),
      units.asDiagonal() * pca.components, Vector<Scalar>::Zero(units.size()), pca.threads);
}

/// The components in the units of the data, a column each.
template <Real Scalar>
Matrix<Scalar> loadings(const Pca<Scalar>& pca) {
  return pca.scale.asDiagonal() * pca.components.transpose();
}

}  // namespace detail

template <Real Scalar>
Matrix<Scalar> Pca<Scalar>::transform(const DataView& x) const {
  const detail::Check check("Pca::transform");
  check.data_with_columns("X", x, mean.size(), threads);
  Matrix<Scalar> result = detail::pca_scores(*this, x, -1);
  detail::check_in_range(check, "X", result);
  return result;
}

template <Real Scalar>
Matrix<Scalar> Pca<Scalar>::inverse_transform(const DataView& z) const {
  const detail::Check check("Pca::inverse_transform");
  check.data_with_columns("Z", z, components.rows(), threads);
  Matrix<Scalar> result =
      detail::projected<Scalar>(z, Eigen::VectorXd::Zero(z.cols()), detail::score_units(*this, 1),
                                detail::loadings(*this), mean, threads);
  detail::check_in_range(check, "Z", result);
  return result;
}

template <Real Scalar>
Vector<Scalar> Pca<Scalar>::reconstruction_error(const DataView& x) const {
  const detail::Check check("Pca::reconstruction_error");
  check.data_with_columns("X", x, mean.size(), threads);
  const Index k = components.rows();
  const Matrix<Scalar> z = detail::pca_scores(*this, x, 0);
  Vector<Scalar> errors = Vector<Scalar>::Zero(x.rows());
  const auto add = [&](Index block, Index first, const Block<Scalar>& tile) {
    Block<Scalar> centred;
    x.middle_cols(first, tile.cols())
        .load(block, centred, mean.segment(first, tile.cols()).template cast<double>(),
              Eigen::VectorXd::Ones(tile.cols()));
    Column<Scalar> sum = Column<Scalar>::Zero();
    for (Index j = 0; j < tile.cols(); ++j) sum += (centred.col(j) - tile.col(j)).array().square();
    const Index count = detail::rows_in_block(x.rows(), block);
    errors.segment(block * kBlockRows, count) += sum.head(count).matrix();
  };
  detail::project(z, Eigen::VectorXd::Zero(k), Eigen::VectorXd::Ones(k), detail::loadings(*this),
                  threads, add);
  detail::check_in_range(check, "X", errors);
  return errors;
}

}  // namespace unnorm
