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

/// The negentropy of a source, to second order, from how its characteristic function differs from
/// a Gaussian's at the frequencies 1 to 6.
class ModeContrast {
 public:
  /// The covariances of cos ωs and of sin ωs for a Gaussian, less what 1, s and s² explain.
  UNNORM_LAZY static Eigen::MatrixXd gaussian_covariance() {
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

  /// For the source cos(angle) sᵢ + sin(angle) sⱼ, in nats over all the points.
  UNNORM_LAZY double nats(const PointSet<float>& set, Index i, Index j, double angle) const {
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
    static const Cholesky cholesky(gaussian_covariance());
    cholesky.solve_lower(gaps.data());
    return count * gaps.squaredNorm() / 2;
  }

 private:
  static constexpr Index kWaves = 6;
};

/// The pairs of sources that look most dependent, by the correlation of a wave of each.
UNNORM_LAZY std::vector<std::tuple<double, Index, Index>> doubtful_pairs(const PointSet<float>& set,
                                                                         int threads) {
  const Index size = set.points[0].cols();
  const auto load = [&](Index b, Block<double>& out) {
    out = set.points[b].cast<double>();
    const auto wave = [](auto s) {
      decltype(s) sine, cosine;
      simd::sin_cos(1.5 * s, sine, cosine);
      return cosine + 0.5 * sine;
    };
    for (Index j = 0; j < size; ++j) simd::transform(&out(0, j), wave, &out(0, j));
    out.bottomRows(kBlockRows - set.rows_in(b)).setZero();
  };
  const CrossProducts total = cross_products(set.blocks(), size, load, threads);
  const Eigen::MatrixXd scatter =
      total.products - total.sums * total.sums.transpose() / static_cast<double>(set.count);
  std::vector<std::tuple<double, Index, Index>> pairs;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double squared =
          scatter(i, j) * scatter(i, j) / (scatter(i, i) * scatter(j, j) + 1e-30);
      pairs.emplace_back(-squared, i, j);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.resize(std::min<std::size_t>(pairs.size(), 28 + size));
  return pairs;
}

/// A rotation, and the ModeContrast of the sources after it.
struct Turn {
  Eigen::MatrixXd rotation;
  double nats = 0;
};

/// Whether one contrast exceeds another by more than the search itself would explain.
inline bool clearly_better(double nats, double other) {
  return nats >= 1.05 * other + 8;
}

/// Turns each pair of these white sources for which another angle is clearly better.
UNNORM_LAZY Turn search_pairs(PointSet<float> set, int threads) {
  constexpr Index kAngles = 16;  // in a quarter turn
  const Index size = set.points[0].cols();
  set.points.back().bottomRows(set.blocks() * kBlockRows - set.count).setZero();
  const ModeContrast contrast;
  Eigen::MatrixXd rotation = Eigen::MatrixXd::Identity(size, size);
  bool turned = true;
  for (int sweep = 0; turned && sweep < 6; ++sweep) {
    turned = false;
    for (const auto& pair : doubtful_pairs(set, threads)) {
      const Index i = std::get<1>(pair);
      const Index j = std::get<2>(pair);
      const auto angle = [](Index k) {
        return std::numbers::pi / 2 * static_cast<double>(k) / kAngles;
      };
      Eigen::Array<double, kAngles, 1> nats;
      for (Index k = 0; k < kAngles; ++k) {
        nats[k] = contrast.nats(set, i, j, angle(k)) + contrast.nats(set, i, j, angle(k + kAngles));
      }
      Index best = 0;
      if (!clearly_better(nats.maxCoeff(&best), nats[0])) continue;
      const Eigen::JacobiRotation<double> turn(std::cos(angle(best)), std::sin(angle(best)));
      rotation.applyOnTheLeft(i, j, turn);
      const Eigen::JacobiRotation<float> rounded(static_cast<float>(turn.c()),
                                                 static_cast<float>(-turn.s()));
      for (Block<float>& block : set.points) block.applyOnTheRight(i, j, rounded);
      turned = true;
    }
  }
  Turn result{rotation};
  for (Index i = 0; i < size; ++i) result.nats += contrast.nats(set, i, i, 0);
  return result;
}

}  // namespace unnorm::detail
