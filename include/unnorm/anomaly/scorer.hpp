// The anomaly score of a row.
//
// It is a weighted mean of three measures, each in interquartile ranges above its median:
//
// - the distance from the inliers (neighbors.hpp), which is coarse but robust;
// - the Mahalanobis radius in a Gaussian of the central rows, which allows for correlations;
// - the surprisal under Gaussian mixtures (surprisal.hpp), which sees fine structure, but is noisy
//   where there are many columns or the mixtures fit badly.
//
// That noise shows in the spread of the cross-validated surprisal, which therefore sets the weights
// of the last two. A row with a value in a gap of its column (tolerance_limits.hpp) is then raised
// to the highest scores, and one with a new value in a constant column above them all.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/anomaly/columns.hpp"
#include "unnorm/anomaly/neighbors.hpp"
#include "unnorm/anomaly/surprisal.hpp"
#include "unnorm/anomaly/tolerance_limits.hpp"
#include "unnorm/core/map_blocks.hpp"

namespace unnorm::detail {

/// All that the score is computed from.
class AnomalyScorer {
 public:
  /// `rows` are in random order, and `epsilon` is that of the type that they came in.
  UNNORM_LAZY AnomalyScorer(const Eigen::MatrixXd& rows, double epsilon,
                            const AnomalyOptions& options, AnomalySummary& summary)
      : columns_(rows, epsilon) {
    summary.constant_columns = rows.cols() - columns_.size();
    if (columns_.size() == 0) return;
    const Eigen::MatrixXd z = columns_(rows, rows.rows());
    Eigen::VectorXd steps(z.cols());
    for (Index j = 0; j < z.cols(); ++j) {
      const ColumnProfile profile(z, j);
      const std::vector<ValueRun> runs = runs_of(profile.sorted());
      steps[j] = median_step(runs);
      limits_.add(j, profile, runs, steps[j]);
    }
    Eigen::VectorXd distances;
    Eigen::VectorXd isolation;
    Eigen::VectorXd surprisals;
    distance_ = {z,         kTrimmedShare, Random(options.seed, "anomaly groups"), options.threads,
                 distances, isolation};
    surprisal_ = {z, distances, isolation, steps, options, summary, surprisals};
    const auto radii =
        map_blocks<Eigen::VectorXd, double>(z, 1, 1, [&](const Block<double>& block, Index count) {
          return surprisal_.mahalanobis(block, count);
        });

    // The least spreads matter where most rows are equal: a hundredth of a range, half a
    // deviation, and one nat.
    distance_units_ = Units::of(distances, 0.01);
    radius_units_ = Units::of(radii, 0.5);
    surprisal_units_ = Units::of(surprisals, 1);
    const double weight = std::pow(kEvenSpread / surprisal_units_.spread, 3);
    radius_weight_ = std::min(weight, 1.0);
    surprisal_weight_ = weight + kLeastWeight;
    std::vector<double> scores(z.rows());
    for (Index i = 0; i < z.rows(); ++i) scores[i] = blend(distances[i], radii[i], surprisals[i]);
    score_at_limit_ = high_ordinary_score(std::move(scores));
  }

  /// The score of the first `rows` samples. `epsilon` is that of the type that the samples came in.
  UNNORM_LAZY Column<double> score(const Block<double>& x, double epsilon, Index rows,
                                   Block<float>& scratch) const {
    Column<double> scores = kNewValueScore * columns_.new_values(x, epsilon, rows);
    if (columns_.size() == 0) return scores;
    const Block<double> z = columns_(x, rows);
    const Column<double> distances = distance_(z, rows, scratch);
    const Column<double> radii = surprisal_.mahalanobis(z, rows);
    const Column<double> surprisals = surprisal_(z, rows);
    const Column<double> exceedances = limits_.exceedances(z, rows);
    for (Index i = 0; i < rows; ++i) {
      double value = blend(distances[i], radii[i], surprisals[i]);
      if (exceedances[i] > 1)
        value = std::max(value, score_at_limit_ * (1 + std::log(exceedances[i])));
      scores[i] += compress_tails(value, kLinearScores);
    }
    return scores;
  }

  /// The surprisal of those samples, in nats above its median.
  UNNORM_LAZY Column<double> surprisal(const Block<double>& x, Index rows) const {
    if (columns_.size() == 0) return Column<double>::Zero();
    return surprisal_(columns_(x, rows), rows) - surprisal_units_.median;
  }

 private:
  template <class>
  friend struct Fields;
  AnomalyScorer() = default;

  /// The spread of the surprisal, in nats, at which all measures count alike. A Gaussian has it in
  /// 18 columns, and most real tables in about 5. The weight falls with the cube of the spread.
  static constexpr double kEvenSpread = 4;
  /// Keeps a broken linear relation visible in a wide table.
  static constexpr double kLeastWeight = 0.1;
  /// The radius counts up to this many interquartile ranges, which a Gaussian row all but never
  /// reaches. Without a bound, a remote minor mode would outscore every outlier.
  static constexpr double kMaxRadius = 4;
  /// Scores grow like a logarithm beyond this, which keeps them below that of a new value.
  static constexpr double kLinearScores = 20;
  static constexpr double kNewValueScore = 1000;

  /// The median and the interquartile range of a measure.
  struct Units {
    double median = 0;
    double spread = 1;

    UNNORM_LAZY static Units of(const DataView& values, double least_spread) {
      const ColumnProfile profile(values, 0);
      return {profile.median(), std::max(profile.range(0.25), least_spread)};
    }
    double operator()(double value) const { return (value - median) / spread; }
  };

  /// The score that 1 in 200 ordinary rows exceeds, but at least 1. The ordinary rows end where the
  /// scores jump to more than twice the last plus 3, which is about the range of ordinary scores.
  /// So a remote cluster of anomalies does not count.
  static double high_ordinary_score(std::vector<double> scores) {
    std::sort(scores.begin(), scores.end());
    const auto is_gap = [](double a, double b) { return b > 2 * a + 3; };
    const auto first =
        scores.end() - 1 - std::lround(kTrimmedShare * static_cast<double>(scores.size()));
    const auto last = std::min(std::adjacent_find(first, scores.end(), is_gap), scores.end() - 1);
    return std::max(1.0, *(last - std::ssize(scores) / 200));
  }

  double blend(double distance, double radius, double surprisal) const {
    // Surprisal grows with the square of a distance, so beyond the ordinary rows its root is taken.
    // The two pieces meet at 2 with the same slope.
    const double units = surprisal_units_(surprisal);
    const double tempered = units > 2 ? std::sqrt(8 * units) - 2 : units;
    const double bounded = std::min(radius_units_(radius), kMaxRadius);
    return (distance_units_(distance) + radius_weight_ * bounded + surprisal_weight_ * tempered) /
           (1 + radius_weight_ + surprisal_weight_);
  }

  TableColumns columns_;
  ToleranceLimits limits_;
  NeighborDistance distance_;
  MixtureSurprisal surprisal_;
  Units distance_units_;
  Units radius_units_;
  Units surprisal_units_;
  double radius_weight_ = 0;  // the distance has a weight of 1
  double surprisal_weight_ = 0;
  double score_at_limit_ = 1;
};

}  // namespace unnorm::detail
