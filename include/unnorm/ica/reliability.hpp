// How well the data determines each source.
//
// Turning two sources by an angle changes their log-likelihood with the slope Σ (ψᵢ sⱼ − ψⱼ sᵢ) and
// the curvature Σ (ψᵢ′ sⱼ² − ψᵢ sᵢ + ψⱼ′ sᵢ² − ψⱼ sⱼ), where ψ = −(ln p)′ is the score. By the
// sandwich formula, the angle's variance is that of the slope over the squared curvature. If the
// pair looks the same at every angle, as two Gaussians do, or two sources that only swell and fade
// together, the curvature is 0 but for chance, and the angle is arbitrary. Real rows are not
// independent, so both variances are measured between long stretches of the recording.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/ica/marginals.hpp"

namespace unnorm::detail {

/// One source in standard units, with its score and the score's derivative. Both are central
/// differences, which smooth over what the density has learned from chance.
class ScoredSource {
 public:
  /// The unit is the mean distance from the median, which heavy tails upset less than the
  /// deviation.
  UNNORM_LAZY ScoredSource(const PointSet<float>& sources, Index column,
                           const SourceDensity& density)
      : table_(density), median_(static_cast<float>(density.grid.centre)) {
    for (Index b = 0; b < sources.blocks(); ++b) {
      const auto values = sources.points[b].col(column).head(sources.rows_in(b)).array();
      unit_ += (values - median_).abs().sum() / static_cast<float>(sources.count);
    }
  }

  /// Each argument is a column of a block.
  UNNORM_LAZY void evaluate(const float* values, float* standard, float* scores,
                            float* derivatives) const {
    const float step = 0.3F * unit_;  // Twice this would blur the modes of real sounds.
    Column<float> left = Column<float>::Zero();
    Column<float> right = Column<float>::Zero();
    table_.add_log_density(values, -step, left, scores);
    table_.add_log_density(values, step, right, derivatives);
    const float factor = unit_ / (2 * step);
    Column<float>::Map(derivatives) =
        (Column<float>::Map(scores) - Column<float>::Map(derivatives)) * (factor * unit_);
    Column<float>::Map(scores) = (left - right) * factor;
    Column<float>::Map(standard) = (Column<float>::Map(values) - median_) * (1 / unit_);
  }

 private:
  DensityTable<float> table_;
  float median_;
  float unit_ = 0;
};

/// For each pair, the slope and the curvature over the rows from `first` to before `end`.
UNNORM_LAZY std::array<Eigen::MatrixXd, 2> turning_sums(const PointSet<float>& sources,
                                                        const std::vector<ScoredSource>& scored,
                                                        Index first, Index end) {
  const Index size = std::ssize(scored);
  Block<float> standard(kBlockRows, size);
  Block<float> scores(kBlockRows, size);
  Block<float> derivatives(kBlockRows, size);
  Block<float> weighted(kBlockRows, size);
  Eigen::MatrixXf slopes = Eigen::MatrixXf::Zero(size, size);
  Eigen::MatrixXf curvatures = Eigen::MatrixXf::Zero(size, size);
  for (Index b = first / kBlockRows; b * kBlockRows < end; ++b) {
    Column<float> squares = Column<float>::Zero();
    for (Index i = 0; i < size; ++i) {
      scored[i].evaluate(&sources.points[b](0, i), &standard(0, i), &scores(0, i),
                         &derivatives(0, i));
      squares += standard.col(i).array().square();
    }
    // A row counts as if it were at most 3 units long in each source, or one spike would be all
    // the evidence. A weight that depends on the length alone favours no angle.
    Column<float> weights = (squares / static_cast<float>(9 * size)).max(1).inverse();
    weights.head(std::max<Index>(first - b * kBlockRows, 0)) = 0;
    weights.tail(std::max<Index>((b + 1) * kBlockRows - end, 0)) = 0;
    weighted = standard.array().colwise() * weights;
    add_inner_products(scores, weighted, slopes);
    weighted.array() *= standard.array();
    add_inner_products(derivatives, weighted, curvatures);
  }
  curvatures.colwise() -= slopes.diagonal();
  return {(slopes - slopes.transpose()).cast<double>(),
          (curvatures + curvatures.transpose()).cast<double>()};
}

/// Stands for the variance of an arbitrary angle. Two fits of such a pair match with a mean cosine
/// of 0.9.
inline constexpr double kArbitraryAngle = 0.12;

/// The sandwich formula, from the squared curvature and the variances of slope and curvature.
inline double angle_variance(double slope_noise, double squared_curvature, double curvature_noise) {
  // The fit seeks out curvature. In Gaussian pairs it finds up to 8 times the noise, and a variance
  // of 0.004 or more, which the largest factor turns into that of an arbitrary angle.
  constexpr double kChance = 8;
  constexpr double kLargestFactor = 30;
  const double real_share = 1 - kChance * curvature_noise / squared_curvature;
  const double factor =
      real_share > 0 ? std::min(kLargestFactor, std::pow(real_share, -2)) : kLargestFactor;
  const double variance = factor * slope_noise / std::max(squared_curvature, curvature_noise);
  return variance < kArbitraryAngle ? variance : kArbitraryAngle;
}

/// See IcaSummary::reliability. `gaussian` flags the sources that cannot be told from Gaussian.
UNNORM_LAZY Eigen::VectorXd reliabilities(const PointSet<float>& sources,
                                          const std::vector<SourceDensity>& densities,
                                          const std::vector<bool>& gaussian, int threads) {
  const Index size = std::ssize(densities);
  std::vector<ScoredSource> scored;
  for (Index i = 0; i < size; ++i) scored.emplace_back(sources, i, densities[i]);
  // Fewer stretches would give noisy variances, and more would miss slow changes.
  const Index stretches = std::min<Index>(32, sources.count);
  const auto add_stretch = [&](Index k, int, Totals& totals) {
    const auto [slope, curvature] = turning_sums(sources, scored, sources.count * k / stretches,
                                                 sources.count * (k + 1) / stretches);
    Eigen::Map<Eigen::MatrixXd> sums(totals.data(), size, 3 * size);
    sums.leftCols(size) += slope.cwiseAbs2();
    sums.middleCols(size, size) += curvature;
    sums.rightCols(size) += curvature.cwiseAbs2();
  };
  const Eigen::VectorXd totals = parallel_sum(stretches, 3 * size * size, threads, add_stretch);
  const Eigen::Map<const Eigen::MatrixXd> sums(totals.data(), size, 3 * size);

  Eigen::VectorXd result(size);
  for (Index i = 0; i < size; ++i) {
    double variance = 0;
    for (Index j = 0; j < size; ++j) {
      if (j == i) continue;
      const double squared = sums(i, size + j) * sums(i, size + j);
      const double noise = sums(i, 2 * size + j) - squared / static_cast<double>(stretches);
      variance +=
          gaussian[i] && gaussian[j] ? kArbitraryAngle : angle_variance(sums(i, j), squared, noise);
    }
    // This is the cosine between two estimates, whose difference has twice the variance.
    result[i] = 1 / std::sqrt(1 + 2 * variance);
  }
  return result;
}

}  // namespace unnorm::detail
