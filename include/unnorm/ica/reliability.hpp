// How well the data determines each source.
//
// Rotating two sources by an angle changes their log-likelihood with the slope Σ (ψᵢ sⱼ − ψⱼ sᵢ)
// and the curvature Σ (ψᵢ′ sⱼ² − ψᵢ sᵢ + ψⱼ′ sᵢ² − ψⱼ sⱼ), where ψ = −(ln p)′ is the score. By the
// sandwich formula, the angle's variance is that of the slope over the squared curvature. If the
// pair looks the same at every angle, as two Gaussians do, or two sources that only swell and fade
// together, the curvature is 0 but for chance, and the angle is arbitrary. Real rows are not
// independent, so both variances are measured between long stretches of the recording.
//
// That formula assumes that the fit is near the right optimum, which two checks on extreme rows
// test. The extreme values of one source must predict no other source. And a line of far rows that
// could as well have been taken for a source (spikes.hpp) must not be extreme in several.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/ica/density_table.hpp"
#include "unnorm/ica/recording.hpp"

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
      unit_ += (values - median_).abs().sum() / static_cast<float>(sources.total());
    }
    unit_ = static_cast<float>(sources.ranks().reduced(unit_));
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

  /// The mean distance of a column of other points from the median, in these units.
  double mean_distance(const PointSet<float>& points, Index column) const {
    double sum = 0;
    for (Index k = 0; k < points.count; ++k) sum += std::abs(points(k, column) - median_);
    return sum / (points.total_weight * unit_);
  }

 private:
  DensityTable<float> table_;
  float median_;
  float unit_ = 0;
};

/// For each pair, the slope and the curvature over the rows from `first` to before `end`.
UNNORM_LAZY std::array<Eigen::MatrixXd, 2> rotation_sums(const PointSet<float>& sources,
                                                         const std::vector<ScoredSource>& scored,
                                                         Index first, Index end) {
  const Index size = std::ssize(scored);
  Block<float> standard(kBlockRows, size);
  Block<float> scores(kBlockRows, size);
  Block<float> derivatives(kBlockRows, size);
  Block<float> weighted;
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

/// For each source, the share of its variance that the extreme values of the others explain, beyond
/// chance. A row counts in the regression on its most extreme source, if that is 3 deviations out.
UNNORM_LAZY Eigen::ArrayXd leaked_shares(const PointSet<float>& sources, int threads) {
  const Index size = columns_of(sources);
  const auto [mean, covariance] = mean_and_covariance(sources, threads, [](Block<double>&) {});
  Eigen::MatrixXf products = Eigen::MatrixXf::Zero(size, size);
  Block<float> standard;
  Block<float> extreme(kBlockRows, size);
  for (Index b = 0; b < sources.blocks(); ++b) {
    standard = sources.points[b];
    Column<float> largest = Column<float>::Constant(3);
    for (Index j = 0; j < size; ++j) {
      auto z = standard.col(j).array();
      z = (z - static_cast<float>(mean[j])) *
          static_cast<float>(1 / std::sqrt(covariance(j, j) + 1e-12));
      largest = largest.max(z.abs());
    }
    for (Index j = 0; j < size; ++j) {
      const auto keep = [](auto z, auto most) { return simd::abs(z) < most ? decltype(z){} : z; };
      simd::transform(&extreme(0, j), keep, &standard(0, j), largest.data());
    }
    extreme.bottomRows(kBlockRows - sources.rows_in(b)).setZero();
    add_inner_products(standard, extreme, products);
  }
  // Chance gives χ² with under k degrees of freedom, which exceeds 2k + 10 once in 1,000 at most.
  Eigen::MatrixXd sums = products.cast<double>();
  sources.ranks().reduce(sums);
  Eigen::ArrayXd squares = Eigen::ArrayXd::Constant(size, -static_cast<double>(2 * size + 10));
  for (Index j = 0; j < size; ++j) {
    const double own = std::exchange(sums(j, j), 0);
    if (own > 0) squares += sums.col(j).array().square() / own;
  }
  return squares / sources.total_weight;
}

/// Stands for the variance of an arbitrary angle. Two fits of such a pair match with a mean cosine
/// of 0.9.
inline constexpr double kArbitraryAngle = 0.12;

/// The sandwich formula, from the squared curvature and the variances of slope and curvature.
inline double angle_variance(double slope_noise, double squared_curvature, double curvature_noise) {
  // The fit maximises the curvature, which so is biased upwards. For simulated Gaussian pairs its
  // square reaches kChance times its variance, and the formula gives 0.004 or more. kLargestFactor
  // raises that to kArbitraryAngle.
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
                                          const std::vector<bool>& gaussian,
                                          const std::vector<PointSet<float>>& competing_lines,
                                          int threads) {
  const Index size = std::ssize(densities);
  std::vector<ScoredSource> scored;
  for (Index i = 0; i < size; ++i) scored.emplace_back(sources, i, densities[i]);
  // Fewer stretches would give noisy variances, and more would miss slow changes.
  const Index stretches = std::min<Index>(32, sources.total());
  // A stretch may lie on several ranks, so its sums are joined before they are squared. Each round
  // takes stretches from all along the recording, as many as 128 MB hold.
  const Index rounds = (stretches * size * size - 1) / (Index{1} << 23) + 1;
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(size, 3 * size);
  for (Index round = 0; round < rounds; ++round) {
    const Index count = (stretches - round + rounds - 1) / rounds;
    Eigen::MatrixXd found = Eigen::MatrixXd::Zero(size, 2 * size * count);
    parallel_for(count, threads, [&](Index k, int) {
      const auto edge = [&](Index stretch) {
        return std::clamp<Index>(sources.total() * stretch / stretches - sources.part.first, 0,
                                 sources.count);
      };
      const Index first = edge(round + k * rounds);
      const Index end = edge(round + k * rounds + 1);
      if (first == end) return;
      const auto [slope, curvature] = rotation_sums(sources, scored, first, end);
      found.middleCols(2 * size * k, 2 * size) << slope, curvature;
    });
    sources.ranks().reduce(found);
    for (Index k = 0; k < count; ++k) {
      const auto curvature = found.middleCols(size * (2 * k + 1), size);
      sums.leftCols(size) += found.middleCols(2 * size * k, size).cwiseAbs2();
      sums.middleCols(size, size) += curvature;
      sums.rightCols(size) += curvature.cwiseAbs2();
    }
  }
  Eigen::ArrayXd least_variances = leaked_shares(sources, threads).min(kArbitraryAngle);
  for (const PointSet<float>& line : competing_lines) {
    Mask extreme(size);  // The mean of three Laplace distances exceeds 3 once in 160 times.
    for (Index i = 0; i < size; ++i) extreme[i] = scored[i].mean_distance(line, i) > 3;
    if (extreme.count() > 1) least_variances = extreme.select(kArbitraryAngle, least_variances);
  }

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
    result[i] = 1 / std::sqrt(1 + 2 * std::max(variance, least_variances[i]));
  }
  return result;
}

}  // namespace unnorm::detail
