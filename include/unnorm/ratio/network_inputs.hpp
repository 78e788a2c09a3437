// What the network of a bridge is shown.
#pragma once

#include <Eigen/Cholesky>
#include <cmath>
#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/ratio/network.hpp"
#include "unnorm/ratio/robust_units.hpp"

namespace unnorm::detail {

/// Whitens two samples together, with their tails drawn in. Cholesky's factor leaves uncorrelated
/// columns as they are, and a network learns faster along the axes.
class NetworkInputs {
 public:
  /// The samples have their rows in random order.
  UNNORM_LAZY NetworkInputs(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q,
                            double distinct_rows) {
    const Index d = p.cols();
    // Every row weighs the same. Whitening shortens the rows that weigh more, held out or not, and
    // a network would tell the samples apart by that alone.
    const Index total = p.rows() + q.rows();
    const Index rows = std::min(total, 8192 + 32 * d);
    const Index of_p = rows * p.rows() / total;
    Eigen::MatrixXd both(rows, d);
    for (Index j = 0; j < d; ++j) {
      std::vector<double> values;
      for (Index i = 0; i < rows; ++i) values.push_back(i < of_p ? p(i, j) : q(i - of_p, j));
      const RobustUnits& units = units_.emplace_back(values);
      for (Index i = 0; i < rows; ++i) both(i, j) = units(values[i], kColumnLimit);
    }
    const Moments found = moments(both, 1);
    mean_ = found.mean;
    Eigen::MatrixXd covariance = found.covariance();
    covariance.diagonal().array() += 1e-12;  // rounding must not make it singular
    whiten_ = Eigen::MatrixXd::Identity(d, d);
    // Waymarks repeat rows, which then weigh more. That shows unless there are many.
    if (distinct_rows < std::pow(static_cast<double>(d), 1.5)) return;
    const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
    if (cholesky.info() == Eigen::Success) cholesky.matrixL().solveInPlace(whiten_);
  }

  /// The inputs for a block.
  UNNORM_LAZY Block<float> operator()(Block<double> x) const {
    for (Index j = 0; j < x.cols(); ++j) {
      for (double& value : x.col(j)) value = units_[j](value, kColumnLimit) - mean_[j];
    }
    Block<double> white;
    multiply(x, whiten_, white);
    for (Index i = 0; i < white.size(); ++i) white(i) = soften(white(i), kInputLimit);
    return Network::inputs(white);
  }

 private:
  static constexpr double kColumnLimit = 8;  // so far out that it bends no linear relation
  static constexpr double kInputLimit = 3;

  std::vector<RobustUnits> units_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd whiten_;
};

}  // namespace unnorm::detail
