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
  Matrix<Scalar> scores = projected<Scalar>(
      x, pca.mean.template cast<double>(), pca.scale.template cast<double>().cwiseInverse(),
      pca.components, Vector<Scalar>::Zero(pca.components.rows()), pca.threads);
  if (pca.whiten) scores *= score_units(pca, power).template cast<Scalar>().asDiagonal();
  return scores;
}

/// The components in the units of the data, a column each.
template <Real Scalar>
Matrix<Scalar> loadings(const Pca<Scalar>& pca) {
  return pca.scale.asDiagonal() * pca.components.transpose();
}

/// The rows, less the mean, that a few scores stand for. It saves a copy of the components.
template <Real Scalar>
Matrix<Scalar> few_from_scores(const Pca<Scalar>& pca, const Matrix<Scalar>& scores) {
  Matrix<Scalar> rows(scores.rows(), pca.mean.size());
  for (Index i = 0; i < rows.rows(); ++i) {
    const Vector<Scalar> own = scores.row(i);
    for (Index j = 0; j < rows.cols(); ++j)
      rows(i, j) = pca.scale[j] * pca.components.col(j).dot(own);
  }
  return rows;
}

}  // namespace detail

template <Real Scalar>
Matrix<Scalar> Pca<Scalar>::transform(const DataView& x) const {
  const detail::Check check("Pca::transform");
  check.shape("X", x, mean.size(), threads);
  Matrix<Scalar> result = detail::pca_scores(*this, x, -1);
  detail::check_in_range(check, "X", x, result, threads);
  return result;
}

template <Real Scalar>
Matrix<Scalar> Pca<Scalar>::inverse_transform(const DataView& z) const {
  const detail::Check check("Pca::inverse_transform");
  check.shape("Z", z, components.rows(), threads);
  const Eigen::VectorXd units = detail::score_units(*this, 1);
  Matrix<Scalar> result;
  if (z.rows() <= detail::kRowsOneByOne) {
    result.resize(z.rows(), z.cols());
    for (Index i = 0; i < result.size(); ++i) {
      result(i) = static_cast<Scalar>(z(i % z.rows(), i / z.rows()) * units[i / z.rows()]);
    }
    result = detail::few_from_scores(*this, result).rowwise() + mean.transpose();
  } else {
    result = detail::projected<Scalar>(z, Eigen::VectorXd::Zero(z.cols()), units,
                                       detail::loadings(*this), mean, threads);
  }
  detail::check_in_range(check, "Z", z, result, threads);
  return result;
}

template <Real Scalar>
Vector<Scalar> Pca<Scalar>::reconstruction_error(const DataView& x) const {
  const detail::Check check("Pca::reconstruction_error");
  check.shape("X", x, mean.size(), threads);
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
  if (x.rows() <= detail::kRowsOneByOne) {
    const Matrix<Scalar> rows = detail::few_from_scores(*this, z);
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < x.cols(); ++j) {
        const Scalar residual = static_cast<Scalar>(x(i, j) - mean[j]) - rows(i, j);
        errors[i] += residual * residual;
      }
    }
  } else {
    detail::project(z, Eigen::VectorXd::Zero(k), Eigen::VectorXd::Ones(k), detail::loadings(*this),
                    threads, add);
  }
  detail::check_in_range(check, "X", x, errors, threads);
  return errors;
}

}  // namespace unnorm
