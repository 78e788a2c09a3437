// The starting parameters of a filter model.
#pragma once

#include <cmath>

#include "unnorm/core/random.hpp"
#include "unnorm/filters/bank.hpp"
#include "unnorm/linalg/orthogonalize.hpp"

namespace unnorm::detail {

/// The root mean square of the entries, without overflow.
UNNORM_LAZY double typical_entry(const Check& check, const DataView& data) {
  const Eigen::MatrixXd rows =
      data.gather<double>(Random(0, "filter scale").subsample(data.rows(), 4 * kBlockRows));
  const double largest = rows.cwiseAbs().maxCoeff();
  check.that(largest > 0, "the largest entry of data", largest, "other than 0");
  return largest * (rows / largest).norm() / std::sqrt(static_cast<double>(rows.size()));
}

template <class>
Eigen::VectorXd FilterBank::parameters(const Check& check, const Eigen::MatrixXd& filters,
                                       Index count, double rest) const {
  check.data_to_fit("filters", filters, dimension_);
  check.that(filters.rows() == filters_, "the number of rows of filters", filters.rows(), filters_);
  Eigen::VectorXd theta = Eigen::VectorXd::Constant(count, rest);
  in(theta) = filters;
  return theta;
}

template <class>
Eigen::MatrixXd FilterBank::random(const Check& check, const DataView& data,
                                   std::uint64_t seed) const {
  check.data_to_fit("data", data, dimension_);
  Eigen::MatrixXd columns(dimension_, filters_);
  Random(seed, "filters").fill_normal(columns);
  for (Index k = 0; k < filters_; ++k) {
    orthogonalize(columns.col(k), columns.middleCols(k - k % dimension_, k % dimension_));
    columns.col(k).normalize();
  }
  return columns.transpose() / typical_entry(check, data);
}

}  // namespace unnorm::detail
