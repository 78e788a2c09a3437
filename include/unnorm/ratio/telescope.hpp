// Telescoping (Rhodes, Xu and Gutmann, 2020): ln p/q = Σₖ ln pₖ/pₖ₊₁ over waymarks pₖ.
//
// A classifier of two samples has their log-ratio as its logit, but learns its size only from
// points that could belong to either. So one bridge from P to Q is tried first. If too few points
// are in doubt, waymarks are placed between the two, and any gap that is still too wide is divided.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/ratio/path.hpp"
#include "unnorm/ratio/result_impl.hpp"

namespace unnorm::detail {

/// Below this overlap, too few points are in doubt for the size of a ratio to be learnt well.
inline constexpr double kLeastOverlap = 0.15;

/// How well a log-ratio tells two samples apart. The means over each sample are added up, so that
/// their sizes do not matter.
struct Separability {
  double loss = 0;     ///< The logistic loss: 2 ln 2 for a log-ratio of 0.
  double overlap = 0;  ///< The probability of the wrong class: 1 for a log-ratio of 0.

  template <class LogRatio>
  Separability(const LogRatio& log_ratio, const DataView& p, const DataView& q, int threads) {
    for (const auto& [x, sign] : {std::pair(&p, -1.0), std::pair(&q, 1.0)}) {
      const Eigen::ArrayXd wrong =
          sign * map_blocks<Eigen::VectorXd, double>(*x, 1, threads, std::cref(log_ratio));
      loss += (wrong.max(0) + (-wrong.abs()).exp().log1p()).mean();
      overlap += (1 + (wrong / 2).tanh().mean()) / 2;
    }
  }
};

/// The whole fit. fitter(from, to, may_refuse) gives the Bridge between two waymarks, or nothing if
/// it may refuse and the gap is too wide. fitter.plan(n) gives the waymarks for n bridges, or for
/// as many as seem needed if n is 0. Throws FitError if a bridge joins samples that do not meet.
template <class Fitter>
DensityRatioFit telescope(const Check& check, const TwoSamples& samples, Fitter fitter,
                          const DensityRatioOptions& options) {
  DensityRatioFit fit{.dimension = samples.p.cols(), .threads = options.threads};
  const auto add_bridge = [&](Waymark from, Waymark to, bool has_room) {
    std::optional<Bridge> bridge = fitter(from, to, has_room && options.bridges == 0);
    if (!bridge) return false;
    if (!(bridge->overlap * static_cast<double>(samples.fewer_rows()) >= 1)) {
      check.fail(Cause::no_overlap,
                 "no overlap: a bridge tells all points of its two samples apart, so the size of ",
                 "the ratio is unknown; ",
                 options.bridges > 0
                     ? "leave options.bridges at 0"
                     : "the samples are too far apart for the most bridges allowed");
    }
    ++fit.summary.bridges;
    fit.summary.networks += bridge->has_network ? 1 : 0;
    fit.summary.overlap = std::min(fit.summary.overlap, bridge->overlap);
    if (bridge->status != Status::converged) fit.summary.status = bridge->status;
    fit.bridges.push_back(std::move(*bridge));
    return true;
  };
  if (options.bridges > 1 || !add_bridge({1, 0}, {0, 1}, true)) {
    std::vector<Waymark> way = fitter.plan(options.bridges);
    for (Index k = 1; k < std::ssize(way);) {
      if (add_bridge(way[k - 1], way[k], std::ssize(way) <= DensityRatioOptions::kMaxBridges)) {
        ++k;
      } else {
        way.insert(way.begin() + k, between(way[k - 1], way[k]));
      }
    }
  }
  fit.divergence = fit.log_ratio(samples.p).mean();
  return fit;
}

}  // namespace unnorm::detail
