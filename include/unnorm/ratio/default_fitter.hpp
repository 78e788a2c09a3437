// Fits the default ratio model between waymarks.
//
// Each waymark gets one density: a Gaussian, or a Gaussian mixture over warped columns if BIC
// prefers that. So along a chain all densities but those of P and Q cancel, with their errors. Each
// bridge calibrates the log-ratio of its two densities, and then trains networks on what is left.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/default_noise/automatic.hpp"
#include "unnorm/ratio/telescope.hpp"

namespace unnorm::detail {

/// The rows that a mixture needs: about eight for each entry of one covariance.
inline Index rows_for_mixture(Index columns) {
  return 100 + 4 * columns * columns;
}

/// A density other than a Gaussian, and the number of its parameters, without those of the warps.
using CountedMixture = std::optional<std::pair<WarpedMixture, double>>;

/// The density of least BIC for the rows, or nothing if that is a Gaussian. Unlike the default
/// noise of NCE it has no wide component, since its tails go into the ratio, and it is positive
/// everywhere.
UNNORM_LAZY CountedMixture mixture_of_least_bic(const Eigen::MatrixXd& x, int threads) {
  const Index d = x.cols();
  const std::vector<Domain> reals(d);
  std::vector<ColumnProfile> columns;
  std::vector<Warp> linear;
  std::vector<Warp> bent;
  for (Index j = 0; j < d; ++j) {
    linear.push_back(linear_warp(columns.emplace_back(x, j)));
    bent.push_back(
        best_warp({&columns[j], 1}, {.step = columns[j].rounding_step(), .unbounded = true}));
  }
  CountedMixture best;
  double least = kInfinity<>;
  const auto consider = [&](const std::vector<Warp>& warps, Index bends) {
    const WarpedSample warped(x, columns, reals, warps);
    const EmState state = warped.fit(std::clamp<Index>(128 / d, 1, 24), threads);
    const double count = warped.rows.total_weight;
    const double bic =
        mixture_bic(state, count) - 2 * warped.log_slopes + 2.0 * bends * std::log(count);
    if (!(bic < least)) return;
    least = bic;
    if (state.mixture.size() == 1 && bends == 0) return;
    best = {{reals, warps, state.mixture}, state.mixture.size() * (d + 1) * (d + 2) / 2.0};
  };
  consider(linear, 0);
  if (const Index bends = d - std::ranges::count_if(bent, &Warp::is_linear); bends > 0)
    consider(bent, bends);
  return best;
}

/// The fitter of `telescope` for the default model. Its arguments must outlive it.
class DefaultFitter {
 public:
  UNNORM_LAZY DefaultFitter(const Check& check, const TwoSamples& samples,
                            const DensityRatioOptions& options)
      : samples_(samples), options_(options), path_(check, samples, options.threads) {
    // A mixture would collapse onto a recurring value, and waymarks between Gaussians are Gaussian.
    const Index d = samples.p.cols();
    tries_mixtures_ = d > 0 && samples.fewer_rows() >= rows_for_mixture(d) && !samples.has_ties &&
                      (mixture({1, 0}, samples.p) || mixture({0, 1}, samples.q));
  }

  UNNORM_LAZY std::vector<Waymark> plan(Index bridges) const { return path_.plan(bridges); }

  UNNORM_LAZY std::optional<Bridge> operator()(Waymark from, Waymark to, bool may_refuse) {
    if (samples_.p.cols() == 0) return Bridge{.overlap = 1};
    const Eigen::MatrixXd p = samples_.draw(from, options_.seed);
    const Eigen::MatrixXd q = samples_.draw(to, options_.seed);
    const auto rows = static_cast<double>(samples_.fewer_rows());
    const int threads = options_.threads;
    struct Candidate {
      DefaultBridge bridge;
      Separability score;
    };
    const auto calibrated = [&](DefaultBridge bridge, double steepest = 1) {
      const auto at = [&](const DataView& x) {
        return map_blocks<Eigen::VectorXd, double>(x, 1, threads, std::cref(bridge));
      };
      bridge.line = calibration_line(at(p), at(q), steepest, rows, threads);
      return Candidate{bridge, {bridge, p, q, threads}};
    };
    const auto train = [&](Candidate& one) {
      if (monitor_.cancelled()) return;
      ResidualNetworks networks(p, q, std::cref(one.bridge), rows, options_, monitor_);
      if (networks.empty()) return;
      one.bridge.networks = std::move(networks);
      one.score = {one.bridge, p, q, threads};
    };
    const auto too_wide = [&](const Candidate& one) {
      return may_refuse && one.score.overlap < kLeastOverlap && !monitor_.cancelled();
    };

    double parameters = 0;
    Candidate best = calibrated({density(from, p, parameters), density(to, q, parameters)});
    if (too_wide(best)) return {};
    if (from.q > 0 || to.p > 0) {
      train(best);
    } else {
      // Gaussians of one covariance have a linear log-ratio. So have many skewed families, such as
      // Poisson's, whose unequal variances would add a false square. The pooled variance may
      // understate their slope, so it may double. Chance seldom gains 3 nats.
      Candidate plain = parameters == 0 ? best : calibrated({gaussian(from), gaussian(to)});
      const Eigen::MatrixXd pooled = (path_.at(from).covariance + path_.at(to).covariance) / 2;
      Candidate linear = calibrated({GaussianNoise<double>(path_.at(from).mean, pooled),
                                     GaussianNoise<double>(path_.at(to).mean, pooled)},
                                    2);
      if (linear.score.loss + 3 / rows < plain.score.loss) plain = std::move(linear);
      // A lone bridge has no neighbour to cancel the errors of its mixtures. They stand if they
      // beat Gaussians by Akaike's penalty and leave networks nothing to add. Otherwise the lower
      // loss wins.
      const bool mixtures_win = best.score.loss + parameters / rows < plain.score.loss;
      if (mixtures_win) train(best);
      if (!mixtures_win || best.bridge.networks) {
        train(plain);
        if (!mixtures_win || plain.score.loss < best.score.loss) best = std::move(plain);
      }
    }
    if (too_wide(best)) return {};
    const auto& networks = best.bridge.networks;
    const Status status = networks ? networks->status() : Status::converged;
    return Bridge{.term = std::make_shared<BridgeTerm>(BridgeTerm{best.bridge}),
                  .overlap = best.score.overlap,
                  .has_network = networks.has_value(),
                  .status = monitor_.cancelled() ? Status::cancelled : status};
  }

 private:
  /// The best density for a waymark. Unless that is a Gaussian, its parameters are counted.
  UNNORM_LAZY Density density(Waymark at, const Eigen::MatrixXd& points, double& parameters) {
    if (!tries_mixtures_) return gaussian(at);
    const CountedMixture& found = mixture(at, points);
    if (!found) return gaussian(at);
    parameters += found->second;
    return found->first;
  }

  UNNORM_LAZY Density gaussian(Waymark at) const {
    const MeanAndCovariance found = path_.at(at);
    return GaussianNoise<double>(found.mean, found.covariance);
  }

  UNNORM_LAZY const CountedMixture& mixture(Waymark at, const Eigen::MatrixXd& points) {
    constexpr Index kEnoughRows = 10'000;  // bounds the cost of EM; networks use all rows
    const auto [entry, is_new] = mixtures_.try_emplace({at.p, at.q});
    if (!is_new) return entry->second;
    const Index count = std::min(kEnoughRows, samples_.fewer_rows());
    const Indices rows = Random(0).subsample(points.rows(), count);
    return entry->second = mixture_of_least_bic(rows_of(points, rows), options_.threads);
  }

  const TwoSamples& samples_;
  const DensityRatioOptions& options_;
  Path path_;
  Monitor monitor_{options_.progress};
  bool tries_mixtures_ = false;
  std::map<std::pair<double, double>, CountedMixture> mixtures_;  // by waymark
};

/// Telescopes with the default model, in the coordinates of a CommonFrame.
UNNORM_LAZY DensityRatioFit fit_default_bridges(const Check& check, TwoSamples samples, bool warp,
                                                const DensityRatioOptions& options) {
  const Index dimension = samples.p.cols();
  const auto frame = std::make_shared<const CommonFrame>(check, samples, warp, options.threads);
  samples = frame->transformed(samples, options.threads);
  DensityRatioFit fit = telescope(check, samples, DefaultFitter(check, samples, options), options);
  fit.dimension = dimension;
  fit.frame = frame;
  return fit;
}

#ifdef UNNORM_COMPILED
extern template DensityRatioFit fit_default_bridges(const Check&, TwoSamples, bool,
                                                    const DensityRatioOptions&);
#endif

}  // namespace unnorm::detail
