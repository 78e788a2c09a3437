// The noise points as an importance sample of the model, with weights w = φ eᶜ / pₙ.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/nce/objective.hpp"

namespace unnorm::detail {

/// Calls use(block, ln w) for each block of one side, with ln w = −∞ in padding rows.
template <Real Scalar, class Use>
void for_each_log_weight(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters,
                         Side side, const Use& use) {
  const Index count = objective.size() - 1;
  const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
  const PointSet<Scalar>& set = objective.points(side);
  PerThread<BlockLoss<Scalar>> kernels(objective.threads());
  parallel_for(set.blocks(), objective.threads(), [&](Index b, int thread) {
    auto& kernel = kernels.get(thread, objective.model(), theta, parameters[count]);
    kernel.loss(set, b, Side::noise);  // for which the logit is ln w
    use(b, Column<double>(kernel.wrong_logit().template cast<double>()));
  });
}

/// What the weights of all noise points come to.
struct Importance {
  double log_mean = 0;         ///< ln of the mean weight.
  double effective_share = 0;  ///< (Σ w)² / Σ w², as a share of the points.
  double log_largest = 0;      ///< ln of the largest weight.
};

template <Real Scalar>
Importance importance(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters) {
  const PointSet<Scalar>& noise = objective.points(Side::noise);
  Eigen::VectorXd log_sums(noise.blocks());
  Eigen::VectorXd log_squares(noise.blocks());
  Eigen::VectorXd tops(noise.blocks());
  for_each_log_weight(objective, parameters, Side::noise, [&](Index b, Column<double> weights) {
    const double top = tops[b] =
        std::max(weights.maxCoeff(), std::numeric_limits<double>::lowest());
    const auto relative = [&](auto log_weight) { return simd::exp_minus_abs(log_weight - top); };
    simd::transform(weights.data(), relative, weights.data());
    log_sums[b] = top + std::log(weights.sum());
    log_squares[b] = 2 * top + std::log(weights.square().sum());
  });
  const double log_sum = log_sum_exp(log_sums);
  const double effective =
      is_finite(log_sum) ? std::exp(2 * log_sum - log_sum_exp(log_squares)) : 0;
  return {log_sum - std::log(noise.total_weight), effective / noise.total_weight, tops.maxCoeff()};
}

/// About `count` noise points that resemble a sample of the model. Each is taken with probability
/// min(1, a w), so none repeats, and a few huge weights do not crowd out the rest.
template <Real Scalar>
Eigen::MatrixXd sample_model(const NceObjective<Scalar>& objective,
                             const Eigen::VectorXd& parameters, Index count, Random& random) {
  const PointSet<Scalar>& noise = objective.points(Side::noise);
  std::vector<double> priorities(noise.blocks() * kBlockRows);
  for_each_log_weight(objective, parameters, Side::noise,
                      [&](Index b, const Column<double>& log_weights) {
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
    for (Index j = 0; j < sample.cols(); ++j)
      sample(row, j) = noise.points[i / kBlockRows](i % kBlockRows, j);
    ++row;
  }
  return sample;
}

}  // namespace unnorm::detail
