// The noise points as an importance sample of the model, with weights w = φ eᶜ / pₙ.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/engine/contrast.hpp"

namespace unnorm::detail {

/// Calls use(block, ln w) for each block of noise points, with ln w = −∞ in padding rows.
template <Real Scalar, class Use>
void for_each_log_weight(const Contrast<Scalar>& contrast, const Eigen::VectorXd& x,
                         const Use& use) {
  const Index first = contrast.data().blocks();
  contrast.sum(x, first, contrast.batch.blocks(), 0, [&](Kernel<Scalar>& kernel, Index b, Totals&) {
    Column<double> logs = kernel.log_ratios().col(0).template cast<double>();
    std::fill(logs.begin() + contrast.noise().rows_in(b - first), logs.end(), -kInfinity<>);
    use(b - first, logs);
  });
}

/// What the weights of all noise points come to.
struct Importance {
  double log_mean = 0;         ///< ln of the mean weight.
  double effective_share = 0;  ///< (Σ w)² / Σ w², as a share of the points.
  double log_largest = 0;      ///< ln of the largest weight.
};

template <Real Scalar>
Importance importance(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters) {
  const PointSet<Scalar>& noise = contrast.noise();
  Eigen::VectorXd log_sums(noise.blocks());
  Eigen::VectorXd log_squares(noise.blocks());
  Eigen::VectorXd tops(noise.blocks());
  for_each_log_weight(contrast, parameters, [&](Index b, Column<double> weights) {
    const double top = tops[b] =
        std::max(weights.maxCoeff(), std::numeric_limits<double>::lowest());
    const auto relative = [&](auto log_weight) { return simd::exp_minus_abs(log_weight - top); };
    simd::transform(weights.data(), relative, weights.data());
    log_sums[b] = top + std::log(weights.sum());
    log_squares[b] = 2 * top + std::log(weights.square().sum());
  });
  if (contrast.ranks().is_spread()) {
    Eigen::MatrixXd own(std::min<Index>(noise.blocks(), 1), 3);
    if (own.rows() > 0) own << log_sum_exp(log_sums), log_sum_exp(log_squares), tops.maxCoeff();
    const Eigen::MatrixXd all = contrast.ranks().stacked(own);
    log_sums = all.col(0);
    log_squares = all.col(1);
    tops = all.col(2);
  }
  const double log_sum = log_sum_exp(log_sums);
  const double effective =
      is_finite(log_sum) ? std::exp(2 * log_sum - log_sum_exp(log_squares)) : 0;
  return {log_sum - std::log(noise.total_weight), effective / noise.total_weight, tops.maxCoeff()};
}

/// About `count` noise points that resemble a sample of the model. Each is taken with probability
/// min(1, a w), so none repeats, and a few huge weights do not crowd out the rest.
template <Real Scalar>
Eigen::MatrixXd sample_model(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters,
                             Index count, Random& random) {
  const PointSet<Scalar>& noise = contrast.noise();
  std::vector<double> priorities(noise.blocks() * kBlockRows);
  for_each_log_weight(contrast, parameters, [&](Index b, const Column<double>& log_weights) {
    std::copy_n(log_weights.data(), kBlockRows, &priorities[b * kBlockRows]);
  });
  priorities.resize(std::ssize(noise.points) * kBlockRows);
  for (double& priority : priorities) priority += random.exponential();
  std::vector<double> sorted = priorities;
  std::sort(sorted.begin(), sorted.end());
  const double bar = sorted[std::max<Index>(0, std::ssize(sorted) - 1 - count)];
  const auto above = [&](double priority) { return priority > bar; };
  Eigen::MatrixXd sample(std::count_if(sorted.begin(), sorted.end(), above),
                         noise.points[0].cols());
  for (Index i = 0, row = 0; row < sample.rows(); ++i) {
    if (!above(priorities[i])) continue;
    for (Index j = 0; j < sample.cols(); ++j) sample(row, j) = noise(i, j);
    ++row;
  }
  return sample;
}

}  // namespace unnorm::detail
