// Data from a softmax regression, and its maximum-likelihood fit by the textbook formula.
#pragma once

#include "samples.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm::test {

/// Standard normal features, and a class for each row.
struct Classes {
  Eigen::MatrixXd
      truth;  ///< A row for each class, weights and then an intercept; columns sum to 0.
  Eigen::MatrixXd X;
  Eigen::VectorXd y;

  /// The weights are normal, with this deviation.
  Classes(Index rows, Index features, Index classes, double deviation, std::uint64_t seed)
      : truth(deviation * normal_matrix(classes, features + 1, seed)),
        X(normal_matrix(rows, features, ~seed)),
        y(rows) {
    truth.col(features) *= 0.3;
    truth.rowwise() -= truth.colwise().mean().eval();
    const Eigen::MatrixXd shares = probabilities(truth);
    Random random(seed, "classes");
    for (Index i = 0; i < rows; ++i) {
      y[i] = static_cast<double>(detail::DiscreteDistribution(shares.col(i)).draw(random));
    }
  }

  /// A column for each row of X.
  Eigen::MatrixXd probabilities(const Eigen::MatrixXd& coefficients) const {
    Eigen::MatrixXd shares = times_transpose(coefficients.leftCols(X.cols()), X);
    for (auto column : shares.colwise()) {
      column += coefficients.col(X.cols());
      column = (column.array() - column.maxCoeff()).exp();
      column /= column.sum();
    }
    return shares;
  }

  /// The coefficients of maximum likelihood.
  Eigen::MatrixXd maximum_likelihood() const {
    const auto loss = [&](const Eigen::VectorXd& theta, Eigen::VectorXd& gradient) {
      Eigen::MatrixXd errors = probabilities(theta.reshaped(truth.rows(), truth.cols()));
      double sum = 0;
      for (Index i = 0; i < y.size(); ++i) sum -= std::log(errors(static_cast<Index>(y[i]), i)--);
      Eigen::MatrixXd slopes(truth.rows(), truth.cols());
      slopes << errors * X, errors.rowwise().sum();
      gradient = slopes.reshaped();
      return sum;
    };
    const Minimum found = minimize(loss, truth.reshaped(), {.tolerance = 1e-6});
    return found.x.reshaped(truth.rows(), truth.cols());
  }

  /// The sum of squared errors.
  double error(const Eigen::MatrixXd& coefficients) const {
    return (coefficients - truth).squaredNorm();
  }
};

}  // namespace unnorm::test
