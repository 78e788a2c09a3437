// The second part of the start: tries every angle between two sources, on a contrast that sees
// several modes. This frees pairs at a false optimum, and those with no skewness or kurtosis.
#pragma once

#include <Eigen/Jacobi>
#include <algorithm>
#include <numbers>
#include <tuple>
#include <vector>

#include "unnorm/ica/recording.hpp"

namespace unnorm::detail {

/// The characteristic function is compared with a Gaussian's at the frequencies 1 to this.
inline constexpr Index kWaves = 6;

/// The covariances of cos ωs and of sin ωs for a Gaussian, less what 1, s and s² explain.
UNNORM_LAZY Eigen::MatrixXd gaussian_wave_covariance() {
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(2 * kWaves, 2 * kWaves);
  for (Index a = 1; a <= kWaves; ++a) {
    for (Index b = 1; b <= kWaves; ++b) {
      const auto product = static_cast<double>(a * b);
      const double damping = std::exp(-0.5 * static_cast<double>(a * a + b * b));
      covariance(a - 1, b - 1) = damping * (std::cosh(product) - 1 - product * product / 2);
      covariance(kWaves + a - 1, kWaves + b - 1) = damping * (std::sinh(product) - product);
    }
  }
  return covariance;
}

/// T times the negentropy of the source cos(angle) sᵢ + sin(angle) sⱼ, to second order, from its
/// characteristic function. The padding of the last block must be 0.
UNNORM_LAZY double characteristic_nats(const PointSet<float>& set, Index i, Index j, double angle) {
  using Packet = simd::Packet<float>;
  const auto first = static_cast<float>(std::cos(angle));
  const auto second = static_cast<float>(std::sin(angle));
  Packet values{}, squares{}, cosines[kWaves] = {}, sines[kWaves] = {};
  for (const Block<float>& block : set.points) {
    for (Index row = 0; row < kBlockRows; row += simd::kLanes<float>) {
      const Packet s = first * simd::load(&block(row, i)) + second * simd::load(&block(row, j));
      values += s;
      squares += s * s;
      Packet base_sine, base_cosine;
      simd::sin_cos(s, base_sine, base_cosine);
      Packet sine = base_sine, cosine = base_cosine;
#pragma GCC unroll 6
      for (Index wave = 0; wave < kWaves; ++wave) {
        cosines[wave] += cosine;
        sines[wave] += sine;
        const Packet next_sine = sine * base_cosine + cosine * base_sine;
        cosine = cosine * base_cosine - sine * base_sine;
        sine = next_sine;
      }
    }
  }
  const auto count = static_cast<double>(set.count);
  const auto padding = static_cast<double>(set.blocks() * kBlockRows - set.count);
  const double mean = simd::sum(values) / count;
  const double variance = simd::sum(squares) / count - mean * mean;
  Eigen::VectorXd gaps(2 * kWaves);
  for (Index wave = 0; wave < kWaves; ++wave) {
    const auto frequency = static_cast<double>(wave + 1);
    const double gaussian = std::exp(-0.5 * frequency * frequency * variance);
    gaps[wave] =
        (simd::sum(cosines[wave]) - padding) / count - gaussian * std::cos(frequency * mean);
    gaps[kWaves + wave] = simd::sum(sines[wave]) / count - gaussian * std::sin(frequency * mean);
  }
  static const Cholesky cholesky(gaussian_wave_covariance());
  cholesky.solve_lower(gaps.data());
  return count * gaps.squaredNorm() / 2;
}

/// The pairs of sources that look most dependent, by the correlation of a sinusoid of each.
UNNORM_LAZY std::vector<std::tuple<double, Index, Index>> dependent_pairs(
    const PointSet<float>& set, int threads) {
  const Index size = set.points[0].cols();
  const auto wave = [](auto s) {
    decltype(s) sine, cosine;
    simd::sin_cos(1.5 * s, sine, cosine);
    return cosine + 0.5 * sine;
  };
  const Eigen::MatrixXd covariance = mean_and_covariance(set, threads, [&](Block<double>& block) {
                                       for (Index j = 0; j < size; ++j)
                                         simd::transform(&block(0, j), wave, &block(0, j));
                                     }).second;
  std::vector<std::tuple<double, Index, Index>> pairs;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double squared =
          covariance(i, j) * covariance(i, j) / (covariance(i, i) * covariance(j, j) + 1e-30);
      pairs.emplace_back(-squared, i, j);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.resize(std::min<std::size_t>(pairs.size(), 28 + size));  // all pairs of up to 9 sources
  return pairs;
}

/// A rotation, and the sum of `characteristic_nats` over the sources after it.
struct ScoredRotation {
  Eigen::MatrixXd rotation;
  double nats = 0;
};

/// Whether one contrast exceeds another by more than searching gains by chance: 5% and 8 nats.
inline bool clearly_better(double nats, double other) {
  return nats >= 1.05 * other + 8;
}

/// Rotates each pair of these white sources for which another angle is clearly better.
UNNORM_LAZY ScoredRotation search_pairs(PointSet<float> set, int threads) {
  constexpr Index kAngles = 16;  // in a quarter turn
  const Index size = set.points[0].cols();
  set.points.back().bottomRows(set.blocks() * kBlockRows - set.count).setZero();
  Eigen::MatrixXd rotation = Eigen::MatrixXd::Identity(size, size);
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < 6; ++sweep) {
    rotated = false;
    for (const auto& pair : dependent_pairs(set, threads)) {
      const Index i = std::get<1>(pair);
      const Index j = std::get<2>(pair);
      const auto angle = [](Index k) {
        return std::numbers::pi / 2 * static_cast<double>(k) / kAngles;
      };
      Eigen::Array<double, kAngles, 1> nats;
      for (Index k = 0; k < kAngles; ++k) {
        nats[k] = characteristic_nats(set, i, j, angle(k)) +
                  characteristic_nats(set, i, j, angle(k + kAngles));
      }
      Index best = 0;
      if (!clearly_better(nats.maxCoeff(&best), nats[0])) continue;
      const Eigen::JacobiRotation<double> givens(std::cos(angle(best)), std::sin(angle(best)));
      rotation.applyOnTheLeft(i, j, givens);
      const Eigen::JacobiRotation<float> rounded(static_cast<float>(givens.c()),
                                                 static_cast<float>(-givens.s()));
      for (Block<float>& block : set.points) block.applyOnTheRight(i, j, rounded);
      rotated = true;
    }
  }
  ScoredRotation result{rotation};
  for (Index i = 0; i < size; ++i) result.nats += characteristic_nats(set, i, i, 0);
  return result;
}

}  // namespace unnorm::detail
