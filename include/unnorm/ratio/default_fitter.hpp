// Fits the default ratio model between waymarks.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "unnorm/ratio/default_bridge.hpp"
#include "unnorm/ratio/path.hpp"
#include "unnorm/ratio/separability.hpp"
#include "unnorm/ratio/shaped_density.hpp"
#include "unnorm/ratio/telescope.hpp"

namespace unnorm::detail {

/// A BridgeFitter for the default model. Each waymark has one density, so along a chain all but
/// those of P and Q cancel, with their errors. Its arguments must outlive it.
class DefaultFitter {
 public:
  UNNORM_LAZY DefaultFitter(const TwoSamples& samples, const Path& path,
                            const DensityRatioOptions& options)
      : samples_(samples), path_(path), options_(options), progress_(options.progress) {
    // A mixture would collapse onto an atom.
    const Index d = samples.p.cols();
    shaping_ = d > 0 && samples.fewer_rows() >= ShapedDensity::least_rows(d);
    for (Index j = 0; shaping_ && j < d; ++j) {
      shaping_ = !has_atom(samples.p, j) && !has_atom(samples.q, j);
    }
    // Waymarks between two Gaussians are Gaussian too.
    shaping_ = shaping_ && (shaped({1, 0}, samples.p) || shaped({0, 1}, samples.q));
  }

  UNNORM_LAZY std::optional<Bridge> operator()(Waymark from, Waymark to, bool may_refuse) {
    if (samples_.p.cols() == 0) return Bridge{.overlap = 1};
    const Eigen::MatrixXd p = samples_.draw(from, options_.seed);
    const Eigen::MatrixXd q = samples_.draw(to, options_.seed);
    const auto judge = [&](const DefaultBridge& bridge) {
      return Separability(std::cref(bridge), p, q, options_.threads);
    };
    const auto too_wide = [&](const Separability& found) {
      return may_refuse && found.overlap < Separability::kLeastOverlap && !progress_.cancelled();
    };
    const auto start_from = [&](Density a, Density b) {
      return DefaultBridge({std::move(a), std::move(b), p, q, distinct_rows(), options_.threads});
    };
    const auto train = [&](DefaultBridge& bridge) {
      bridge.add_networks(p, q, distinct_rows(), options_, progress_);
      return judge(bridge);
    };

    double parameters = 0;
    Density p_density = density(from, p, parameters);
    DefaultBridge bridge = start_from(std::move(p_density), density(to, q, parameters));
    Separability found = judge(bridge);
    if (too_wide(found)) return {};
    if (parameters == 0 || from.q > 0 || to.p > 0) {
      found = train(bridge);
    } else {
      // A lone bridge has no neighbour to cancel the errors of its mixtures. They stand if they
      // beat Gaussians by Akaike's penalty and leave networks nothing to add. Otherwise the lower
      // loss wins.
      DefaultBridge plain = start_from(gaussian(from), gaussian(to));
      const bool earned = found.loss + parameters / distinct_rows() < judge(plain).loss;
      if (earned) found = train(bridge);
      if (!earned || bridge.has_network()) {
        const Separability of_plain = train(plain);
        if (!earned || of_plain.loss < found.loss) {
          bridge = std::move(plain);
          found = of_plain;
        }
      }
    }
    if (too_wide(found)) return {};
    return Bridge{.term = std::make_shared<BridgeTerm>(BridgeTerm{bridge}),
                  .overlap = found.overlap,
                  .has_network = bridge.has_network(),
                  .status = progress_.cancelled() ? Status::cancelled : bridge.status()};
  }

 private:
  double distinct_rows() const { return static_cast<double>(samples_.fewer_rows()); }

  /// The best density for a waymark. Unless that is a Gaussian, its parameters are counted.
  UNNORM_LAZY Density density(Waymark at, const Eigen::MatrixXd& points, double& parameters) {
    if (!shaping_) return gaussian(at);
    const std::optional<ShapedDensity>& found = shaped(at, points);
    if (!found) return gaussian(at);
    parameters += static_cast<double>(found->parameters);
    return found->mixture;
  }

  UNNORM_LAZY Density gaussian(Waymark at) const {
    const MeanAndCovariance found = path_.at(at);
    return GaussianNoise<double>(found.mean, found.covariance);
  }

  UNNORM_LAZY const std::optional<ShapedDensity>& shaped(Waymark at,
                                                         const Eigen::MatrixXd& points) {
    constexpr Index kEnoughRows = 10'000;
    const auto [entry, is_new] = shaped_.try_emplace({at.p, at.q});
    const Index rows = std::min(kEnoughRows, samples_.fewer_rows());
    if (is_new) entry->second = ShapedDensity::fit(points, rows, options_.threads);
    return entry->second;
  }

  const TwoSamples& samples_;
  const Path& path_;
  const DensityRatioOptions& options_;
  SharedProgress progress_;
  bool shaping_ = false;
  std::map<std::pair<double, double>, std::optional<ShapedDensity>> shaped_;  // by waymark
};

/// Telescopes with the default model, in the coordinates of a CommonFrame.
UNNORM_LAZY DensityRatioFit fit_default_bridges(const Check& check, TwoSamples samples, bool warp,
                                                const DensityRatioOptions& options) {
  const SerialEigen serial;
  const Index dimension = samples.p.cols();
  CommonFrame frame(check, samples, warp, options.threads);
  samples = frame.transformed(samples, options.threads);
  const Path path(check, samples, options.threads);
  DefaultFitter fitter(samples, path, options);
  const auto plan = [&](Index bridges) { return path.plan(bridges); };
  DensityRatioFit fit = telescope(check, samples, std::ref(fitter), plan, options);
  fit.dimension = dimension;
  fit.frame = std::make_shared<CommonFrame>(std::move(frame));
  return fit;
}

#ifdef UNNORM_COMPILED
extern template DensityRatioFit fit_default_bridges(const Check&, TwoSamples, bool,
                                                    const DensityRatioOptions&);
#endif

}  // namespace unnorm::detail
