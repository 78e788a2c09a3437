// Cuts rows in two across a direction that does not depend on their basis. The rows are whitened,
// the fixed-point iteration of FastICA finds directions of extreme kurtosis and skewness, along
// which clusters lie (Peña and Prieto, 2001), and the best cut across any of them is taken.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/linalg/orthogonalize.hpp"
#include "unnorm/mixture/em.hpp"

namespace unnorm::detail {

/// The rows in coordinates in which `whole` is a standard normal.
UNNORM_LAZY std::vector<Block<double>> whitened_blocks(const WeightedRows& rows,
                                                       const GaussianNoise<double>& whole) {
  std::vector<Block<double>> white(rows.blocks.size());
  Block<double> centred(kBlockRows, rows.cols());
  for (std::size_t b = 0; b < white.size(); ++b) {
    centred = rows.blocks[b].rowwise() - whole.mean().transpose();
    multiply(centred, whole.inverse_root(), white[b]);
  }
  return white;
}

/// Unit vectors, one in each column, along which whitened rows have extreme kurtosis or skewness.
/// Kurtosis alone misses two clusters of about 21% and 79%, and skewness two of equal size.
UNNORM_LAZY Eigen::MatrixXd pursue_directions(const std::vector<Block<double>>& white,
                                              const WeightedRows& rows) {
  constexpr int kSteps = 16;  // half as many miss a fifth of the cuts in 10 dimensions
  const Index d = rows.cols();
  const Index by_kurtosis = std::min<Index>(d, 12);  // with these caps, time is linear in d
  const Index count = by_kurtosis + std::min<Index>(d, 4);
  Eigen::MatrixXd directions(d, count);
  for (Index k = 0; k < count; ++k) {  // data rows as starts do not depend on the basis
    const Index row = (2 * k + 1) * rows.count / (2 * count);
    directions.col(k) = white[row / kBlockRows].row(row % kBlockRows);
  }
  std::vector<Block<double>> y(white.size());
  for (int step = 0;; ++step) {
    for (Index k = 0; k < count; ++k) {
      const Index first = k < by_kurtosis ? 0 : by_kurtosis;
      orthogonalize(directions.col(k), directions.middleCols(first, k - first));
      directions.col(k).normalize();
    }
    if (step == kSteps) return directions;
    Eigen::MatrixXd next = Eigen::MatrixXd::Zero(d, count);
    // The step is w ← Σ z (g(y) − y · mean g′(y)), with y = w · z. g(y) = y² measures skewness,
    // and 2y / (2 + y²) kurtosis, with less weight on outliers than y³ would give.
    Eigen::VectorXd slopes = Eigen::VectorXd::Zero(count);
    for (std::size_t b = 0; b < white.size(); ++b) {
      multiply(white[b], directions.transpose(), y[b]);
      for (Index k = 0; k < by_kurtosis; ++k) {
        const auto u = y[b].col(k).array();
        slopes[k] += (rows.weights[b] * (2 - u.square()) * 2 / (2 + u.square()).square()).sum() /
                     rows.total_weight;
      }
    }
    for (std::size_t b = 0; b < white.size(); ++b) {
      for (Index k = 0; k < count; ++k) {
        const auto term = [&, slope = slopes[k]](auto u, auto w) {
          return w * u * (k < by_kurtosis ? 2 / (2 + u * u) - slope : u);
        };
        simd::transform(&y[b](0, k), term, &y[b](0, k), rows.weights[b].data());
      }
      add_inner_products(white[b], y[b], next);
    }
    directions = std::move(next);
  }
}

/// A threshold on one variable, and the log-likelihood that a Gaussian on each side gains over one.
struct Threshold {
  double at = 0;
  double gain = 0;
};

/// The best threshold on the standardised values y that leaves `least` weight on each side.
UNNORM_LAZY Threshold best_threshold(const Eigen::Ref<const Eigen::VectorXd>& y,
                                     const WeightedRows& rows, double least) {
  constexpr int kBins = 64;     // so that a gap of a quarter of a deviation holds an edge
  constexpr double kReach = 4;  // deviations; the outer bins take what lies beyond
  constexpr double kWidth = 2 * kReach / kBins;
  using Sums = Eigen::Array3d;  // Σw, Σwy and Σwy²
  std::vector<Sums> bins(kBins, Sums::Zero());
  Sums all = Sums::Zero();
  for (Index i = 0; i < rows.count; ++i) {
    const auto bin =
        static_cast<std::size_t>(std::clamp((y[i] + kReach) / kWidth, 0.0, kBins - 1.0));
    bins[bin] += rows.weight(i) * Sums(1, y[i], y[i] * y[i]);
  }
  for (const Sums& bin : bins) all += bin;
  const auto log_likelihood = [&](const Sums& side) {
    // The rows of one bin may be close by chance, so a side counts as no narrower than part of one.
    const double variance =
        side[2] / side[0] - std::pow(side[1] / side[0], 2) + kWidth * kWidth / 144;
    return side[0] / 2 * std::log(std::pow(side[0] / all[0], 2) / variance);
  };
  const double uncut = log_likelihood(all);
  Threshold best;
  Sums below = Sums::Zero();
  for (int bin = 0; bin + 1 < kBins; ++bin) {
    below += bins[bin];
    if (bins[bin][0] == 0 || below[0] < least || all[0] - below[0] < least) continue;
    const double gain = log_likelihood(below) + log_likelihood(all - below) - uncut;
    if (gain > best.gain) best = {(bin + 1) * kWidth - kReach, gain};
  }
  return best;
}

/// Labels 0 and 1 for the rows, whose mean and covariance are those of `whole`. There are none
/// unless the cut gains more than `rival`, and than BIC asks for a direction and a Gaussian along
/// it.
UNNORM_LAZY std::optional<std::vector<int>> pursue_cut(const WeightedRows& rows,
                                                       const GaussianNoise<double>& whole,
                                                       double rival = 0) {
  const auto parameters = static_cast<double>(rows.cols() + 2);
  if (rows.total_weight < 2 * parameters) return std::nullopt;
  const std::vector<Block<double>> white = whitened_blocks(rows, whole);
  const Eigen::MatrixXd directions = pursue_directions(white, rows);
  Eigen::MatrixXd projections(rows.count, directions.cols());
  Block<double> y;
  for (Index b = 0; b < std::ssize(white); ++b) {
    multiply(white[b], directions.transpose(), y);
    store_block(y, b, projections);
  }
  std::optional<std::vector<int>> labels;
  double gain = std::max(rival, parameters / 2 * std::log(rows.total_weight));
  for (Index k = 0; k < projections.cols(); ++k) {
    const Threshold threshold = best_threshold(projections.col(k), rows, parameters);
    if (!(threshold.gain > gain)) continue;
    gain = threshold.gain;
    labels.emplace(rows.count);
    for (Index i = 0; i < rows.count; ++i) (*labels)[i] = projections(i, k) >= threshold.at;
  }
  return labels;
}

}  // namespace unnorm::detail
