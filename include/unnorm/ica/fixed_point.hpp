// The first part of the start: a fixed-point iteration like FastICA's (Hyvärinen, 1999), on a
// contrast that sees both skewness and kurtosis.
//
// For a source of mean 0 and variance 1, E tanh s measures the first and E ln cosh s the second.
#pragma once

#include <cmath>

#include "unnorm/core/progress.hpp"
#include "unnorm/ica/recording.hpp"

namespace unnorm::detail {

/// The orthogonal matrix nearest to one of full rank, by the Newton–Schulz iteration.
UNNORM_LAZY Eigen::MatrixXd nearest_orthogonal(Eigen::MatrixXd matrix) {
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(matrix.rows(), matrix.rows());
  for (int iteration = 0; iteration < 60; ++iteration) {
    Eigen::MatrixXd gram = product(matrix, matrix.transpose(), 1);
    if (iteration == 0) {  // It converges once no singular value exceeds 1.
      const double bound = gram.cwiseAbs().colwise().sum().maxCoeff();
      matrix /= std::sqrt(bound);
      gram /= bound;
    }
    matrix = product(Eigen::MatrixXd(1.5 * identity - 0.5 * gram), matrix, 1);
    if ((gram - identity).cwiseAbs().maxCoeff() < 1e-4) break;
  }
  return matrix;
}

/// How far each source is from Gaussian, and the function G = even · ln cosh + odd · tanh that
/// shows it best.
struct ShapeContrast {
  Eigen::VectorXd even;
  Eigen::VectorXd odd;
  Eigen::VectorXd nats;  ///< About T times the negentropy.

  /// From the means of ln cosh s and tanh s over `count` points.
  UNNORM_LAZY ShapeContrast(const Eigen::VectorXd& log_cosh, const Eigen::VectorXd& tanh,
                            double count)
      : even(tanh.size()), odd(tanh.size()), nats(tanh.size()) {
    // For a Gaussian: the mean of ln cosh, and the variances that 1, s and s² leave unexplained.
    constexpr double kEvenMean = 0.374567;
    constexpr double kEvenVariance = 0.00633;
    constexpr double kOddVariance = 0.02741;
    const auto chance = static_cast<double>(4 + tanh.size());
    for (Index i = 0; i < tanh.size(); ++i) {
      const double excess = log_cosh[i] - kEvenMean;
      even[i] = excess / kEvenVariance;
      odd[i] = tanh[i] / kOddVariance;
      const double skew = count * tanh[i] * odd[i];
      nats[i] = (count * excess * even[i] + skew) / 2;
      odd[i] *= skew / (skew + chance);  // Some direction is always a little skewed by chance.
    }
  }
};

/// Sets `slopes` to G′ of a column of sources, and returns the sums of ln cosh, tanh and G″.
inline Eigen::Vector3d shape_sums(const float* sources, float even, float odd, float* slopes) {
  simd::Packet<float> sizes{}, tanhs{}, curvatures{};
  auto product = simd::broadcast(1.F);  // cosh s = e^|s| (1 + e) / 2, with e = exp(−2|s|)
  for (Index row = 0; row < kBlockRows; row += simd::kLanes<float>) {
    const auto s = simd::load(sources + row);
    const auto e = simd::exp_minus_abs(2 * s);
    const auto tanh = simd::times_sign((1 - e) / (1 + e), s);
    const auto sech_squared = 1 - tanh * tanh;
    simd::store(slopes + row, even * tanh + odd * sech_squared);
    sizes += simd::abs(s);
    product *= 0.5F + 0.5F * e;
    tanhs += tanh;
    curvatures += sech_squared * (even - 2 * odd * tanh);
  }
  return {simd::sum(sizes + simd::log(product)), simd::sum(tanhs), simd::sum(curvatures)};
}

/// One pass: for each source a row with the means of ln cosh s, tanh s, G″(s) and G′(s) sᵀ.
UNNORM_LAZY Eigen::MatrixXd shape_means(const PointSet<float>& white,
                                        const Eigen::MatrixXd& rotation,
                                        const ShapeContrast& contrast, int threads) {
  const Index size = rotation.rows();
  const Eigen::MatrixXf rounded = rotation.cast<float>();
  struct Scratch {
    Block<float> sources, slopes;
    Eigen::MatrixXf products;
  };
  PerThread<Scratch> scratch(threads);
  const auto add_block = [&](Index b, int thread, Totals& totals) {
    Scratch& own = scratch.get(thread);
    multiply(white.points[b], rounded, own.sources);
    const Index padding = kBlockRows - white.rows_in(b);
    own.sources.bottomRows(padding).setZero();
    own.slopes.resize(Eigen::NoChange, size);
    Eigen::Map<Eigen::MatrixXd> sums(totals.data(), size, size + 3);
    for (Index i = 0; i < size; ++i) {
      sums.row(i).head<3>() += shape_sums(&own.sources(0, i), static_cast<float>(contrast.even[i]),
                                          static_cast<float>(contrast.odd[i]), &own.slopes(0, i));
      sums(i, 2) -= static_cast<double>(padding) * contrast.even[i];  // G″(0)
    }
    own.products.setZero(size, size);
    add_inner_products(own.slopes, own.sources, own.products);
    sums.rightCols(size) += own.products.template cast<double>();
  };
  const Eigen::VectorXd sums =
      parallel_sum(white.blocks(), size * (size + 3), threads, add_block, 1 + 64 / size);
  return Eigen::Map<const Eigen::MatrixXd>(sums.data(), size, size + 3) /
         static_cast<double>(white.count);
}

/// Moves `rotation` towards independent sources of white points, and returns each one's nats.
UNNORM_LAZY Eigen::VectorXd fixed_point(const PointSet<float>& white, Eigen::MatrixXd& rotation,
                                        int threads, Monitor& monitor) {
  const Index size = rotation.rows();
  const auto count = static_cast<double>(white.count);
  ShapeContrast contrast(Eigen::VectorXd::Ones(size), Eigen::VectorXd::Zero(size), count);
  double damping = 0;
  double last_nats = 0;
  for (int iteration = 0, idle = 0; iteration < 100; ++iteration) {
    const Eigen::MatrixXd means = shape_means(white, rotation, contrast, threads);
    // Newton's step for each row is E[G′(s) sᵀ] − E[G″(s)] I.
    Eigen::MatrixXd step = means.rightCols(size);
    step.diagonal() -= means.col(2);
    contrast = ShapeContrast(means.col(0), means.col(1), count);
    const double nats = contrast.nats.sum();
    idle =
        std::abs(nats - last_nats) < 0.1 * static_cast<double>(size) + 1e-4 * nats ? idle + 1 : 0;
    if (idle == 2 || !monitor.report({"starting", iteration, -nats / count})) break;
    if (iteration > 2 && nats < last_nats) damping = std::min(damping + 0.5, 2.0);  // it overshot
    last_nats = nats;
    if (iteration == 0) continue;  // the first pass had to guess the nonlinearity

    // Clearly non-Gaussian sources have longer rows, and so more weight in the orthogonalisation.
    // No row is left under 5% of the longest, which keeps the matrix well conditioned.
    const Eigen::VectorXd lengths = step.rowwise().norm().array() + 1e-30;
    for (Index i = 0; i < size; ++i) {
      const double length = std::max(lengths[i], 0.05 * lengths.maxCoeff());
      step.row(i) *= std::copysign(length / lengths[i], step(i, i));
      step(i, i) += (damping + 1e-3) * length;
    }
    rotation = product(nearest_orthogonal(step), rotation, 1);
  }
  return contrast.nats;
}

}  // namespace unnorm::detail
