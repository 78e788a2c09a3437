// Reads the coefficients and probabilities of a fitted softmax model.
#pragma once

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/core/map_blocks.hpp"
#include "unnorm/model/softmax.hpp"

namespace unnorm {

template <Real S>
Eigen::MatrixXd SoftmaxModel<S>::coefficients(const Eigen::VectorXd& parameters) const {
  detail::Check("SoftmaxModel").size("parameters", parameters.size(), parameter_count());
  const Eigen::MatrixXd rows = parameters.reshaped(dimension(), classes_).transpose();
  return rows.rowwise() - rows.colwise().mean();
}

template <Real S>
Eigen::MatrixXd SoftmaxModel<S>::probabilities(const Eigen::VectorXd& parameters,
                                               const DataView& X) const {
  const detail::Check check("SoftmaxModel::probabilities");
  check.data_with_columns("X", X, features_);
  const Eigen::MatrixXd all = coefficients(parameters);
  Block<double> shares;
  Index first_row = 0;  // one thread takes the blocks in order
  return detail::map_blocks<Eigen::MatrixXd, double>(
      X, classes_, 1, [&](const Block<double>& x) -> const Block<double>& {
        multiply(x, all.leftCols(features_), shares);
        shares.rowwise() += all.col(features_).transpose();
        const bool finite = detail::all_finite(shares);
        for (Index i = 0; !finite && i < kBlockRows; ++i) {
          if (detail::all_finite(Eigen::VectorXd(shares.row(i)))) continue;
          check.refuse("row ", first_row + i, " of X is so large that its scores overflow");
        }
        Column<double> unused;
        softmax(shares, unused);
        first_row += kBlockRows;
        return shares;
      });
}

}  // namespace unnorm
