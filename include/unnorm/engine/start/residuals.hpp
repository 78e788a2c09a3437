// What a fit leaves unexplained, over all its rows. Under a right model, the probabilities of the
// wrong class have the same sum over data and over noise in any region. Their difference is binned
// along each variable, and scanned for the most significant window and the most significant wave.
#pragma once

#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "unnorm/engine/contrast.hpp"

namespace unnorm::detail {

/// A window or a wave in one variable, along which the data departs from the model.
struct Residual {
  double evidence = 0;  ///< −ln of the chance of so large a departure anywhere in the scan.
  Index variable = 0;
  double lower = 0;  ///< The window is (lower, upper]. A wave has the phase 0 at `lower`.
  double upper = 0;
  double share = 1;      ///< Of the data in the window.
  double sign = 1;       ///< 1 for an excess of data, and −1 for a lack.
  double frequency = 0;  ///< In radians for each unit of the variable, or 0 for a window.

  /// The middle of the window, or the frequency and its inverse in each of the usual conventions,
  /// and their logarithms.
  std::vector<double> places() const {
    if (frequency == 0) return {std::midpoint(lower, upper)};
    std::vector<double> all;
    for (const double unit : {1.0, 2.0, std::numbers::pi, 2 * std::numbers::pi}) {
      all.insert(all.end(), {frequency / unit, unit / frequency});
    }
    for (const double size : {frequency, frequency / (2 * std::numbers::pi)}) {
      all.insert(all.end(), {std::log(size), -std::log(size)});
    }
    return all;
  }

  /// The odds with which to sample at x, so that half of a sample lies in the window.
  double odds(double x) const { return lower < x && x <= upper ? 1 + 1 / share : 1; }

  /// ln of a factor on the density of the data that makes the departure large.
  double emphasis(double x) const {
    if (frequency > 0) return std::cos(frequency * (x - lower));
    // A dip can take away no more than there is, so a deep one would change its shape.
    return sign > 0 ? std::log(odds(x)) : -std::min(1.0, std::log(odds(x)));
  }
};

/// The residuals of one variable in bins of equal share, their variances, and the residuals in bins
/// of equal width. Each has kBins entries.
inline constexpr Index kResidualBins = 1024;

UNNORM_LAZY Residual best_window(const double* sums, const double* variances,
                                 const std::vector<double>& sorted) {
  const auto edge = [&](Index k) { return sorted[k * (std::ssize(sorted) - 1) / kResidualBins]; };
  Residual best;
  for (Index bins = 1; bins <= kResidualBins / 3; bins += 1 + bins / 3) {
    double sum = 0;
    double variance = 1;  // which keeps a few rows from counting as much as a normal tail would
    for (Index last = 0; last < kResidualBins; ++last) {
      sum += sums[last] - (last >= bins ? sums[last - bins] : 0);
      variance += variances[last] - (last >= bins ? variances[last - bins] : 0);
      const double evidence = sum * sum / variance / 2 - std::log(kResidualBins);
      if (last + 1 < bins || !(evidence > best.evidence)) continue;
      best = {evidence,
              0,
              edge(last + 1 - bins),
              edge(last + 1),
              static_cast<double>(bins) / kResidualBins,
              std::copysign(1.0, sum)};
    }
  }
  return best;
}

/// The peak of the periodogram, oversampled four times, by Goertzel's recurrence.
UNNORM_LAZY Residual best_wave(const double* sums, double variance, double first, double width) {
  constexpr Index kSteps = 2 * kResidualBins;
  const auto angle = [](Index k) { return std::numbers::pi * static_cast<double>(k + 1) / kSteps; };
  Eigen::ArrayXd factors(kSteps);
  for (Index k = 0; k < kSteps; ++k) factors[k] = 2 * std::cos(angle(k));
  Eigen::ArrayXd latest = Eigen::ArrayXd::Zero(kSteps);
  Eigen::ArrayXd before = latest;
  for (Index bin = kResidualBins - 1; bin >= 0; --bin) {
    before = sums[bin] + factors * latest - before;
    latest.swap(before);
  }
  Index k = 0;
  const double power = (latest * (latest - factors * before) + before.square()).maxCoeff(&k);
  const double phase = std::arg(latest[k] - std::polar(1.0, -angle(k)) * before[k]);
  const double crest = first + width * (0.5 + phase / angle(k));
  return {power / variance - std::log(kResidualBins), 0, crest, crest, 1, 1, angle(k) / width};
}

/// The most significant window and wave among all variables, the more significant first.
template <Real Scalar>
std::array<Residual, 2> largest_residuals(const Contrast<Scalar>& contrast,
                                          const Eigen::VectorXd& parameters) {
  constexpr double kNoiseRatio = 4;  // more noise would add little power
  const Index d = contrast.model.dimension();
  const PointSet<Scalar>& data = contrast.data();
  const PointSet<Scalar>& noise = contrast.noise();
  const Index noise_blocks =
      std::min(std::ssize(noise.points), block_count(std::lround(kNoiseRatio * data.total_weight)));
  const double noise_weight =
      noise.total_weight / static_cast<double>(std::min(noise.count, noise_blocks * kBlockRows));
  const auto some = thinned(data, 4 * kResidualBins);
  std::vector<std::vector<double>> sorted(d);
  for (Index j = 0; j < d; ++j) sorted[j] = column_profile(*some, j).sorted();
  const auto width = [&](Index j) {
    return (sorted[j].back() - sorted[j].front()) / kResidualBins;
  };

  const auto add_block = [&](Kernel<Scalar>& kernel, Index, Totals& totals) {
    kernel.apply(contrast.loss);
    const double factor = kernel.terms().is_data ? -1 : -noise_weight;
    for (Index j = 0; j < d; ++j) {
      double* bins = &totals[3 * kResidualBins * j];
      for (Index i = 0; i < kBlockRows; ++i) {
        const double error = factor * kernel.slopes()(i, 0);
        const double x = kernel.points()(i, j);
        if (error == 0) continue;
        Index bin = 0;
        for (Index half = kResidualBins / 2; half > 0; half /= 2) {
          bin += x > sorted[j][(bin + half) * (some->count - 1) / kResidualBins] ? half : 0;
        }
        bins[bin] += error;
        bins[kResidualBins + bin] += error * error / kernel.terms().weights[i];
        const double place = (x - sorted[j].front()) / width(j);
        if (place >= 0 && place < kResidualBins) bins[2 * kResidualBins + Index(place)] += error;
      }
    }
  };
  const Eigen::VectorXd totals =
      contrast.sum(parameters, 0, data.blocks() + noise_blocks, 3 * kResidualBins * d, add_block);

  std::array<Residual, 2> best;
  for (Index j = 0; j < d; ++j) {
    const double* bins = &totals[3 * kResidualBins * j];
    const double variance = std::reduce(bins + kResidualBins, bins + 2 * kResidualBins, 1.0);
    for (Residual found : {best_window(bins, bins + kResidualBins, sorted[j]),
                           best_wave(bins + 2 * kResidualBins, variance, sorted[j][0], width(j))}) {
      found.variable = j;
      found.evidence -= std::log(d);
      Residual& own = best[found.frequency > 0 ? 1 : 0];
      if (found.evidence > own.evidence) own = found;
    }
  }
  if (best[0].evidence < best[1].evidence) std::swap(best[0], best[1]);
  return best;
}

}  // namespace unnorm::detail
