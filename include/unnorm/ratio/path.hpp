// The Gaussian nearest to each waymark, and from those, where the waymarks should stand.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/ratio/gaussian_pair.hpp"
#include "unnorm/ratio/options.hpp"
#include "unnorm/ratio/two_samples.hpp"

namespace unnorm::detail {

/// The first two moments along the way from P to Q.
class Path {
 public:
  /// The samples are in the coordinates of a CommonFrame.
  UNNORM_LAZY Path(const Check& check, const TwoSamples& samples, int threads)
      : mixing_(samples.mixing) {
    if (mixing_.empty()) return;
    constexpr double kDiscreteFloor = 0.01;  // a discrete column may be constant in one sample
    Eigen::VectorXd floor(samples.p.cols());
    for (Index j = 0; j < floor.size(); ++j) floor[j] = samples.discrete[j] ? kDiscreteFloor : 0;
    const double repeats = samples.q_repeats / samples.p_repeats;
    ends_ = fit_gaussian_pair({samples.p, samples.q}, floor, repeats, threads);
    if (!is_finite(distance({1, 0}, {0, 1}))) {
      check.fail(Cause::degenerate_data,
                 "the covariance of a sample is singular; use more rows or fewer columns");
    }
  }

  /// The moments of a waymark.
  UNNORM_LAZY MeanAndCovariance at(Waymark waymark) const {
    const MeanAndCovariance& p = ends_[0];
    const MeanAndCovariance& q = ends_[1];
    if (waymark.q == 0 || waymark.p == 0) return waymark.q == 0 ? p : q;
    MeanAndCovariance mixed = p;
    std::vector<Waymark> factors;
    for (Index j = 0; j < p.mean.size(); ++j) {
      const MixingWeights weights(mixing_[j], waymark);
      factors.push_back(weights.deviation);
      mixed.mean[j] = weights.mean.p * p.mean[j] + weights.mean.q * q.mean[j];
      for (Index i = 0; i <= j; ++i) {
        mixed.covariance(i, j) = mixed.covariance(j, i) =
            factors[i].p * factors[j].p * p.covariance(i, j) +
            factors[i].q * factors[j].q * q.covariance(i, j);
      }
      if (mixing_[j] != Mixing::choose) continue;
      mixed.covariance(j, j) +=
          waymark.p * waymark.q *
          (p.covariance(j, j) + q.covariance(j, j) + std::pow(p.mean[j] - q.mean[j], 2));
    }
    return mixed;
  }

  /// Evenly spaced waymarks from P to Q, for so many bridges. 0 takes enough for neighbours to be
  /// about two standard deviations apart, and at least 2.
  UNNORM_LAZY std::vector<Waymark> plan(Index bridges) const {
    constexpr double kSpan = 2;
    const std::vector<Stop> stops = fine_steps();
    const double total = stops.back().distance;
    if (bridges == 0) {
      bridges = std::lround(
          std::clamp<double>(std::ceil(total / kSpan), 2, DensityRatioOptions::kMaxBridges));
    }
    std::vector<Waymark> waymarks{{1, 0}};
    for (Index k = 1, next = 1; k < bridges; ++k) {
      const double goal = total * static_cast<double>(k) / static_cast<double>(bridges);
      while (stops[next].distance < goal) ++next;
      const Stop& a = stops[next - 1];
      const Stop& b = stops[next];
      const double share = (goal - a.distance) / (b.distance - a.distance);
      waymarks.push_back(
          {std::lerp(a.waymark.p, b.waymark.p, share), std::lerp(a.waymark.q, b.waymark.q, share)});
    }
    waymarks.push_back({0, 1});
    return waymarks;
  }

 private:
  struct Stop {
    Waymark waymark;
    double distance;  // along the path, from P
  };

  /// Stops that are close enough for their distances to add up.
  UNNORM_LAZY std::vector<Stop> fine_steps() const {
    constexpr double kLongest =
        0.7;  // in deviations; the chord is then within a few percent of the arc
    constexpr double kShortest = 1e-6;  // so that even equal Gaussians have a path to divide
    constexpr Index kMostStops = 8 * DensityRatioOptions::kMaxBridges;
    std::vector<Stop> stops{{{1, 0}, 0}};
    std::vector<Waymark> ahead{{0, 1}};
    while (!ahead.empty()) {
      const Stop last = stops.back();
      const double step = mixing_.empty() ? 0 : distance(last.waymark, ahead.back());
      if (step > kLongest && std::ssize(stops) + std::ssize(ahead) < kMostStops) {
        ahead.push_back(between(last.waymark, ahead.back()));
        continue;
      }
      stops.push_back({ahead.back(), last.distance + std::clamp(step, kShortest, 1e100)});
      ahead.pop_back();
    }
    return stops;
  }

  /// √(8 B), with B the Bhattacharyya distance. For a shift, it counts standard deviations.
  UNNORM_LAZY double distance(Waymark from, Waymark to) const {
    const MeanAndCovariance a = at(from);
    const MeanAndCovariance b = at(to);
    const Cholesky of_a(a.covariance);
    const Cholesky of_b(b.covariance);
    const Cholesky average((a.covariance + b.covariance) / 2);
    if (!of_a.succeeded() || !of_b.succeeded() || !average.succeeded()) return kInfinity<>;
    Eigen::VectorXd gap = a.mean - b.mean;
    average.solve_lower(gap.data());
    return std::sqrt(std::abs(gap.squaredNorm() + 4 * average.log_determinant() -
                              2 * (of_a.log_determinant() + of_b.log_determinant())));
  }

  std::vector<Mixing> mixing_;
  GaussianPair ends_;
};

}  // namespace unnorm::detail
