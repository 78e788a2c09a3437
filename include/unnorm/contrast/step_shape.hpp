// The shape of conditional NCE's steps: that of the data, so that units do not matter.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/noise/gaussian.hpp"
#include "unnorm/stats/column_profile.hpp"
#include "unnorm/stats/resample.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// The rows without those that lie very far out, if the rest still vary.
UNNORM_LAZY Eigen::MatrixXd without_outliers(const Eigen::MatrixXd& rows) {
  Eigen::VectorXd kept = Eigen::VectorXd::Ones(rows.rows());
  for (Index j = 0; j < rows.cols(); ++j) {
    const ColumnProfile column(rows, j);
    for (Index i = 0; i < rows.rows(); ++i) {
      if (column.outlyingness(rows(i, j)) > 3) kept[i] = 0;
    }
  }
  if (2 * kept.sum() < static_cast<double>(rows.rows() + 4 * rows.cols())) return rows;
  return DataView(rows).gather<double>(present_rows(kept, rows.rows()));
}

/// A root of the covariance of the rows, with discrete columns independent of all others.
UNNORM_LAZY Eigen::MatrixXd step_shape(const Eigen::MatrixXd& rows, const Support& support) {
  const Index d = rows.cols();
  if (const auto* sphere = std::get_if<Sphere>(&support)) {
    return Eigen::MatrixXd::Identity(d, d) * (sphere->radius / std::sqrt(static_cast<double>(d)));
  }
  Eigen::MatrixXd root = Eigen::MatrixXd::Zero(d, d);
  std::vector<Index> continuous;
  for (Index j = 0; const Domain& domain : domains_of(support)) {
    if (domain.discrete) {
      const Eigen::VectorXd places =
          rows.col(j).unaryExpr([&](double x) { return to_range(domain, x); });
      root(j, j) = std::max(0.5, moments(places, 1).standard_deviations()[0]);
    } else {
      continuous.push_back(j);
    }
    ++j;
  }
  if (continuous.empty()) return root;
  const Eigen::MatrixXd part = DataView(rows).transposed().gather<double>(continuous).transpose();
  const Eigen::MatrixXd own = GaussianNoise<double>::fit(without_outliers(part), 1).root();
  for (Index j = 0; j < own.cols(); ++j) {
    for (Index i = 0; i < own.rows(); ++i) root(continuous[i], continuous[j]) = own(i, j);
  }
  return root;
}

}  // namespace unnorm::detail
