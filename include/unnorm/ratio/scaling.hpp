// Rescales columns for the models that read them. No rising function of a column changes a density
// ratio or mutual information, but some make it easier to find.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/stats/column_profile.hpp"
#include "unnorm/stats/normal_quantile.hpp"
#include "unnorm/stats/tails.hpp"

namespace unnorm::detail {

/// Puts the bulk of each column at about 0 ± 1, and draws its outliers in.
class RobustScaler {
 public:
  /// In deviations. It is so far out that it bends no linear relation between Gaussians.
  static constexpr double kLimit = 8;

  RobustScaler() = default;
  explicit RobustScaler(const DataView& x) {
    for (Index j = 0; j < x.cols(); ++j) {
      const ColumnProfile column(x, j);
      // The middle 87% of a Gaussian span 3 deviations. A sparse column needs a greater share.
      double tails = 0.067;
      while (column.range(tails) == 0 && column.range() > 0) tails /= 2;
      centres_.push_back(column.median());
      scales_.push_back(column.range() > 0 ? column.range(tails) / 3 : 1);
    }
  }

  /// The scaled rows of a matrix or block.
  template <class Points>
  Points operator()(Points x) const {
    for (Index j = 0; j < x.cols(); ++j) {
      for (double& value : x.col(j))
        value = compress_tails((value - centres_[j]) / scales_[j], kLimit);
    }
    return x;
  }

 private:
  template <class>
  friend struct Fields;

  std::vector<double> centres_;
  std::vector<double> scales_;
};

/// Each value replaced by the normal quantile of its rank in its column. Ties share their mean
/// rank.
UNNORM_LAZY Eigen::MatrixXd normal_scores(Eigen::MatrixXd x, int threads = 1) {
  parallel_for(x.cols(), threads, [&](Index j, int) {
    std::vector<std::pair<double, Index>> order(x.rows());
    for (Index i = 0; i < x.rows(); ++i) order[i] = {x(i, j), i};
    std::sort(order.begin(), order.end());
    for (Index first = 0, last = 0; first < x.rows();) {
      while (last < x.rows() && order[last].first == order[first].first) ++last;
      const double score = normal_quantile(static_cast<double>(first + last) / (2.0 * x.rows()));
      while (first < last) x(order[first++].second, j) = score;
    }
  });
  return x;
}

/// The z-scores of a column, which are 0 for a constant one.
UNNORM_LAZY Eigen::ArrayXd z_scores(const Eigen::VectorXd& column) {
  const Moments found = moments(column, 1);
  const double deviation = found.standard_deviations()[0];
  return (column.array() - found.mean[0]) / (deviation > 0 ? deviation : 1);
}

/// x with normal scores in each column whose tails are heavy.
UNNORM_LAZY Eigen::MatrixXd with_light_tails(Eigen::MatrixXd x, int threads = 1) {
  constexpr double kHeavy = 8;  // a kurtosis between a Laplace's 6 and an exponential's 9
  parallel_for(x.cols(), threads, [&](Index j, int) {
    if (z_scores(x.col(j)).square().square().mean() > kHeavy) x.col(j) = normal_scores(x.col(j));
  });
  return x;
}

/// The z-scores of `with_light_tails`.
UNNORM_LAZY Eigen::MatrixXd standardized(const Eigen::MatrixXd& x) {
  Eigen::MatrixXd z = with_light_tails(x);
  for (Index j = 0; j < z.cols(); ++j) z.col(j) = z_scores(z.col(j));
  return z;
}

}  // namespace unnorm::detail
