// The noise that imitates any sample on any support: a Gaussian mixture over warped variables,
// defended by a share with heavy tails.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/default_noise/charted.hpp"
#include "unnorm/default_noise/heavy_tailed.hpp"
#include "unnorm/default_noise/logged.hpp"
#include "unnorm/default_noise/periodic.hpp"
#include "unnorm/default_noise/stereographic.hpp"
#include "unnorm/default_noise/warped_mixture.hpp"
#include "unnorm/mixture/search.hpp"
#include "unnorm/noise/blend.hpp"
#include "unnorm/noise/permutation.hpp"
#include "unnorm/noise/sphere.hpp"

namespace unnorm::detail {

/// The share of wide noise, which covers what the fitted part misses.
inline constexpr double kDefensiveShare = 0.08;

/// A sample in terms of z, under one choice of warps.
struct WarpedSample {
  std::vector<Warp> warps;
  WeightedRows rows;
  Eigen::VectorXd cells;  ///< The squared step in z between neighbouring values, if they repeat.
  double log_slopes = 0;  ///< Σ ln dz/dx over all entries.

  /// `places` holds the sample in terms of `as_range`, and `columns` its profiles.
  WarpedSample(const Eigen::MatrixXd& places, const std::vector<ColumnProfile>& columns,
               const std::vector<Domain>& domains, std::vector<Warp> chosen)
      : warps(std::move(chosen)),
        rows(
            places.rows(), places.cols(),
            [&](Index i, Index j) { return warps[j].forward(places(i, j)); },
            [](Index) { return 1.0; }),
        cells(places.cols()) {
    for (Index j = 0; j < places.cols(); ++j) {
      const double step = domains[j].discrete ? 1 : columns[j].rounding_step();
      cells[j] = std::pow(step * warps[j].slope(columns[j].median()), 2);
      if (!warps[j].is_linear()) cells[j] = std::min(cells[j], 4.0);
      for (const double x : columns[j].sorted()) log_slopes += std::log(warps[j].slope(x));
    }
  }

  /// At a variance of step² / 2π, a component gains nothing by collapsing onto one value.
  UNNORM_LAZY EmState fit(Index most, int threads) const {
    Eigen::VectorXd floor = cells;
    for (double& variance : floor) variance = variance / (2 * std::numbers::pi) + 1e-16;
    return search_mixture(Em(rows, floor, threads),
                          {.most = most, .tolerance = 1e-3, .threads = threads});
  }
};

/// The fitted components, and one around them all for the near tails.
UNNORM_LAZY WarpedMixture fit_warped_mixture(const WarpedSample& sample,
                                             const std::vector<Domain>& domains, int threads) {
  constexpr double kWideShare = 0.08;
  // Drawing within a cell adds a spread of its own, so most of a discrete floor is taken back.
  constexpr double kExcessFloor = 0.12;
  const Index d = sample.rows.cols();
  const Em::Mixture fitted = sample.fit(std::clamp<Index>(256 / d, 2, 24), threads).mixture;
  Eigen::VectorXd weights = Eigen::VectorXd::Constant(fitted.size() + 1, kWideShare);
  std::vector<GaussianNoise<double>> components;
  for (Index k = 0; k < fitted.size(); ++k) {
    Eigen::MatrixXd covariance = fitted.components()[k].covariance();
    for (Index j = 0; j < d; ++j) {
      if (domains[j].discrete) covariance(j, j) -= kExcessFloor * sample.cells[j];
    }
    components.emplace_back(fitted.components()[k].mean(), covariance);
    weights[k] = (1 - kWideShare) * fitted.weights()[k];
  }
  const GaussianNoise<double> whole = sample.fit(1, threads).mixture.components().front();
  components.emplace_back(whole.mean(), whole.covariance() * (1 + 3 / std::sqrt(d)));
  return {domains, sample.warps, {weights, std::move(components)}};
}

/// A sample under the warps that make it most nearly Gaussian.
struct BestWarps {
  std::vector<Warp> straight;  ///< Those that only standardise it.
  std::optional<WarpedSample> sample;
  double log_likelihood = -kInfinity<>;  ///< Of a row, on average, under one warped Gaussian.

  UNNORM_LAZY BestWarps(Eigen::MatrixXd places, const std::vector<Domain>& domains, int threads) {
    const Index d = places.cols();
    std::vector<ColumnProfile> columns;
    std::vector<Warp> bent;
    for (Index j = 0; j < d; ++j) {
      for (double& x : places.col(j)) x = to_range(domains[j], x);
      straight.push_back(linear_warp(columns.emplace_back(places, j)));
      bent.push_back(
          best_warp({&columns[j], 1}, {.step = domains[j].discrete ? 1.0 : 0.0, .variables = d}));
    }
    // Bending each variable by itself can spoil a narrow ridge, which only the joint fit shows.
    for (const std::vector<Warp>* warps : {&straight, &bent}) {
      WarpedSample trial(places, columns, domains, *warps);
      const double merit =
          (trial.fit(1, threads).log_likelihood + trial.log_slopes) / trial.rows.total_weight;
      if (sample && !(merit > log_likelihood)) continue;
      sample = std::move(trial);
      log_likelihood = merit;
    }
  }

  /// The mixture under these warps, with its share of heavy tails.
  UNNORM_LAZY AnyNoise<double> noise(const std::vector<Domain>& domains, int threads) const {
    Eigen::VectorXd centres(std::ssize(domains));
    Eigen::VectorXd scales(std::ssize(domains));
    for (Index j = 0; j < centres.size(); ++j) {
      centres[j] = straight[j].inverse(0);
      scales[j] = std::max(1 / straight[j].slope(0), domains[j].discrete ? 1.0 : 0.0);
    }
    const WarpedMixture main = fit_warped_mixture(sample.value(), domains, threads);
    return BlendedNoise<double>(main, HeavyTailedNoise(domains, centres, scales), kDefensiveShare,
                                main.name() + ", with heavy tails");
  }
};

/// Noise like the rows of a sample, which lie in these domains. Bounded variables are treated as
/// angles if the sample is clearly likelier that way.
UNNORM_LAZY AnyNoise<double> automatic_noise(Eigen::MatrixXd sample,
                                             const std::vector<Domain>& domains, int threads) {
  constexpr double kLeastGain = 0.1;  // in nats; a mixture makes up for less by itself
  const BestWarps plain(sample, domains, threads);
  const Unwrapping unwrapping(sample, domains);
  if (unwrapping.empty()) return plain.noise(domains, threads);
  unwrapping.forward(sample);
  const BestWarps periodic(std::move(sample), domains, threads);
  if (!(periodic.log_likelihood > plain.log_likelihood + kLeastGain))
    return plain.noise(domains, threads);
  return PeriodicNoise(unwrapping, periodic.noise(domains, threads));
}

/// Noise like the rows of a sample of a Simplex or of PositiveDefinite, fitted in its chart.
UNNORM_LAZY AnyNoise<double> charted_noise(const Eigen::MatrixXd& sample, const Support& support,
                                           int threads) {
  Random unused(0);
  Eigen::MatrixXd flat = Chart(support).from_support(sample, unused);
  std::vector<Domain> domains(flat.cols());
  const auto* cone = std::get_if<PositiveDefinite>(&support);
  if (cone == nullptr) {
    return ChartedNoise(support, automatic_noise(std::move(flat), domains, threads),
                        SimplexChart::stand_in_for_zero(sample));
  }
  // Heavy tails in the logarithm of a diagonal would give entries of 10¹⁰⁰, at which no search can
  // begin. So the noise is fitted to the diagonal itself, which a warp may still bend.
  std::vector<Index> diagonal;
  for (Index k = 0; k < cone->order; ++k) {
    const Index j = diagonal.emplace_back(cone->variable(k, k));
    domains[j].lower = 0;
    for (double& entry : flat.col(j)) entry = std::exp(entry);
  }
  return ChartedNoise(support,
                      LoggedNoise(automatic_noise(std::move(flat), domains, threads), diagonal));
}

/// Noise like the rows of a sample, which lie in this support. Some of its draws may not.
UNNORM_LAZY AnyNoise<double> automatic_noise(const Eigen::MatrixXd& sample, const Support& support,
                                             int threads) {
  if (!is_joint(support)) return automatic_noise(sample, domains_of(support), threads);
  if (const auto* orders = std::get_if<Permutations>(&support)) {
    return PermutationNoise<double>(orders->dimension, orders->first);
  }
  const auto* sphere = std::get_if<Sphere>(&support);
  if (sphere == nullptr) return charted_noise(sample, support, threads);
  const Index d = sample.cols();
  const SphereNoise<double> uniform(d, sphere->radius);
  if (sample.rows() < 2 * d) return uniform;
  const Stereographic projection(sample, sphere->radius);
  Eigen::MatrixXd plane(sample.rows(), d - 1);
  Eigen::VectorXd point(d);
  for (Index i = 0; i < sample.rows(); ++i) {
    for (Index j = 0; j < d; ++j) point[j] = sample(i, j);
    projection.to_plane(point);
    for (Index j = 0; j + 1 < d; ++j) plane(i, j) = point[j];
  }
  const AnyNoise<double> planar = automatic_noise(plane, std::vector<Domain>(d - 1), threads);
  return BlendedNoise<double>(ProjectedNoise(projection, planar), uniform, kDefensiveShare,
                              planar.name() + ", projected onto the sphere");
}

}  // namespace unnorm::detail
