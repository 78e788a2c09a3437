// How unlikely a row is under Gaussian mixtures of the training rows.
//
// The surprisal, −ln p, sees what a distance cannot: a row just off a thin curve, or one that
// breaks a linear relation. It is averaged over mixtures that each leave out one fold of the rows,
// which evens out their errors and gives every training row a surprisal from a mixture that never
// saw it. A mixture can give anomalies that resemble each other a component of their own. So one
// Gaussian is also fitted to the most central rows, as by the minimum covariance determinant.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/anomaly/neighbors.hpp"
#include "unnorm/anomaly/options.hpp"
#include "unnorm/anomaly/trimmed_mixture.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// The mean of −ln p over a few trimmed mixtures, and the distance from one robust Gaussian.
class MixtureSurprisal {
 public:
  MixtureSurprisal() = default;

  /// From rows of TableColumns in random order, the distance and isolation of each row, and the
  /// step of each column. Sets `surprisals` to the cross-validated surprisal of each row.
  UNNORM_LAZY MixtureSurprisal(const Eigen::MatrixXd& z, const Eigen::VectorXd& distances,
                               Eigen::VectorXd isolation, const Eigen::VectorXd& steps,
                               const AnomalyOptions& options, AnomalySummary& summary,
                               Eigen::VectorXd& surprisals)
      : columns_(Random(options.seed, "anomaly columns").subsample(z.cols(), kMaxColumns)),
        uses_radius_(is_shell(z)) {
    const Eigen::MatrixXd rows = features(z, z.rows());
    const Eigen::VectorXd floor = variance_floor(steps, z.rows());
    if (uses_radius_) {
      // In many columns the centre of a shell is no further from the rows than they are apart.
      const auto radii = rows.col(rows.cols() - 1);
      isolation.array() += (radii.array() / quantile({radii.begin(), radii.end()}, 0.5) - 1).abs();
    }
    central_ =
        fit_trimmed_mixture(rows, distances, 1, 1 - kInlierShare, floor, Random(options.seed));
    log_peak_ = log_density(*central_, central_->components()[0].mean().transpose(), 1)[0];
    std::vector<Index> inside[kFolds];
    std::vector<Index> outside[kFolds];
    for (Index i = 0; i < z.rows(); ++i) {
      for (Index f = 0; f < kFolds; ++f) (i % kFolds == f ? inside : outside)[f].push_back(i);
    }
    const auto fit = [&](Index fold, Index size) {
      return fit_trimmed_mixture(DataView(rows).gather<double>(outside[fold]),
                                 DataView(isolation).gather<double>(outside[fold]), size,
                                 kTrimmedShare, floor,
                                 Random(options.seed, "anomaly mixture", fold));
    };
    const auto held_out = [&](Index fold, const Em::Mixture& mixture) -> Eigen::VectorXd {
      return -log_density(mixture, DataView(rows).gather<double>(inside[fold]), 1);
    };

    // All sizes are tried on the first fold, since a thin curve gains nothing from the first few.
    std::vector<std::optional<Em::Mixture>> fitted(kFolds);
    const Index most = most_components(std::ssize(outside[0]), rows.cols());
    double least_loss = kInfinity<>;
    for (Index size = 1, tried = 1;; size = std::min(3 * size, most), ++tried) {
      Em::Mixture mixture = fit(0, size);
      if (const double loss = trimmed_mean(held_out(0, mixture)); loss < least_loss) {
        least_loss = loss;
        summary.components = size;
        fitted[0] = std::move(mixture);
      }
      if (options.progress && !options.progress({"mixture", static_cast<int>(tried), least_loss})) {
        summary.status = Status::cancelled;
      }
      if (size == most || !summary.converged()) break;
    }
    surprisals.resize(z.rows());
    parallel_for(kFolds, options.threads, [&](Index fold, int) {
      if (!fitted[fold]) fitted[fold] = fit(fold, summary.components);
      const Eigen::VectorXd found = held_out(fold, *fitted[fold]);
      for (Index i = 0; i < found.size(); ++i) surprisals[inside[fold][i]] = found[i];
    });
    for (std::optional<Em::Mixture>& mixture : fitted) {
      if (mixture) mixtures_.push_back(std::move(*mixture));
    }
  }

  /// The surprisal of the first `count` samples.
  UNNORM_LAZY Column<double> operator()(const Block<double>& z, Index count) const {
    const Block<double> rows = features(z, count);
    Column<double> sum = Column<double>::Zero();
    Column<double> log_densities;
    for (const Em::Mixture& mixture : mixtures_) {
      mixture.log_density(rows, log_densities, count);
      sum -= log_densities;
    }
    return sum / kFolds;
  }

  /// Their Mahalanobis distance from the Gaussian of the most central rows.
  UNNORM_LAZY Column<double> mahalanobis(const Block<double>& z, Index count) const {
    Column<double> log_densities;
    central_->log_density(features(z, count), log_densities, count);
    return (2 * (log_peak_ - log_densities)).max(0.0).sqrt();
  }

 private:
  template <class>
  friend struct Fields;

  /// More folds add time, and rank no better.
  static constexpr Index kFolds = 5;
  /// A wider table is modelled in this many random columns, as the time grows with their square.
  static constexpr Index kMaxColumns = 128;

  /// Whether the rows lie around a hollow, as vectors of one length do. The interquartile range of
  /// the radius is 0.95/√d of its median for a Gaussian, and about half of that marks a shell.
  UNNORM_LAZY static bool is_shell(const Eigen::MatrixXd& z) {
    const ColumnProfile radii(Eigen::VectorXd(z.rowwise().norm()), 0);
    return radii.range(0.25) * std::sqrt(z.cols()) < 0.5 * radii.median();
  }

  /// The columns that the mixtures model. The mean of each patch of a shell lies in its hollow, so
  /// Gaussians can tell the hollow from the shell only if the radius is a column too.
  template <class Points>
  Points features(const Points& z, Index count) const {
    const Index d = std::ssize(columns_);
    Points rows(z.rows(), uses_radius_ ? d + 1 : d);
    for (Index j = 0; j < d; ++j) std::copy_n(&z(0, columns_[j]), count, &rows(0, j));
    if (uses_radius_) rows.col(d).head(count) = z.topRows(count).rowwise().norm();
    return rows;
  }

  /// For each feature, the variance below which the rows cannot show detail.
  UNNORM_LAZY Eigen::VectorXd variance_floor(const Eigen::VectorXd& steps, Index rows) const {
    const Index d = std::ssize(columns_);
    // A share of the range, which keeps a component from collapsing on repeated values. It grows
    // when rows are few for the columns, as the small variances of a covariance are then chance.
    const double crowding = std::min(1.0, static_cast<double>(d) / static_cast<double>(rows));
    const double resolution = 0.003 + 0.1 * crowding;
    Eigen::VectorXd floor =
        Eigen::VectorXd::Constant(uses_radius_ ? d + 1 : d, resolution * resolution);
    // Rounding to a step adds step² / 12.
    for (Index j = 0; j < d; ++j) floor[j] += std::pow(steps[columns_[j]], 2) / 12;
    return floor;
  }

  /// The most components that so many rows can fill, and that a few milliseconds a step allow.
  static Index most_components(Index rows, Index columns) {
    constexpr Index kWork = 20'000'000;
    const Index size = columns + 6;  // the fewest rows of a component, and the root of a row's cost
    return std::clamp<Index>(std::min(kWork / (rows * size * size), rows / size), 1, 81);
  }

  /// The mean surprisal of the rows that a mixture is meant to explain.
  UNNORM_LAZY static double trimmed_mean(Eigen::VectorXd values) {
    std::sort(values.begin(), values.end());
    const double kept = (1 - kTrimmedShare) * static_cast<double>(values.size());
    return values.head(static_cast<Index>(kept)).mean();
  }

  std::vector<Index> columns_;
  bool uses_radius_ = false;
  std::optional<Em::Mixture> central_;
  double log_peak_ = 0;  // of the central Gaussian
  std::vector<Em::Mixture> mixtures_;
};

}  // namespace unnorm::detail
