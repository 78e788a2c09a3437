// The definitions of error_measures.hpp.
#pragma once

#include "unnorm/core/checks.hpp"
#include "unnorm/ica/error_measures.hpp"

namespace unnorm {

template <class>
double amari_index(const Eigen::MatrixXd& unmixing, const Eigen::MatrixXd& mixing) {
  const detail::Check check("amari_index");
  check.data_to_fit("unmixing", unmixing, mixing.rows());
  check.data_to_fit("mixing", mixing, unmixing.rows());
  const Eigen::MatrixXd p = unmixing.lazyProduct(mixing).cwiseAbs();
  double sum = 0;
  for (Index i = 0; i < p.rows(); ++i) {
    sum += p.row(i).sum() / p.row(i).maxCoeff() + p.col(i).sum() / p.col(i).maxCoeff() - 2;
  }
  return p.rows() == 1 ? 0 : sum / static_cast<double>(2 * p.rows() * (p.rows() - 1));
}

template <class>
Eigen::MatrixXd matched_rows(const Eigen::MatrixXd& estimate, const Eigen::MatrixXd& truth) {
  const detail::Check check("matched_rows");
  check.data("truth", truth);
  check.data_to_fit("estimate", estimate, truth.cols());
  check.that(estimate.rows() == truth.rows(), "the number of rows of estimate", estimate.rows(),
             truth.rows());
  Eigen::MatrixXd distances(truth.rows(), truth.rows());
  for (Index i = 0; i < truth.rows(); ++i) {
    for (Index j = 0; j < truth.rows(); ++j) {
      distances(i, j) = std::min((truth.row(i) - estimate.row(j)).norm(),
                                 (truth.row(i) + estimate.row(j)).norm());
    }
  }
  Eigen::MatrixXd matched(truth.rows(), truth.cols());
  for (Index done = 0, i = 0, j = 0; done < truth.rows(); ++done) {
    distances.minCoeff(&i, &j);
    matched.row(i) = (truth.row(i).dot(estimate.row(j)) < 0 ? -1 : 1) * estimate.row(j);
    distances.row(i).setConstant(kInfinity<>);
    distances.col(j).setConstant(kInfinity<>);
  }
  return matched;
}

}  // namespace unnorm
