// ln p/q = Σₖ ln pₖ/pₖ₊₁ over waymarks so close that each term can be learnt.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/ratio/result_impl.hpp"
#include "unnorm/ratio/two_samples.hpp"

namespace unnorm::detail {

/// Fits the bridge between two waymarks. If `may_refuse`, it gives nothing for a gap too wide.
using BridgeFitter = std::function<std::optional<Bridge>(Waymark, Waymark, bool may_refuse)>;

/// Gives the waymarks for so many bridges, or for 0, as many as seem needed.
using Planner = std::function<std::vector<Waymark>(Index bridges)>;

/// Tries one bridge, then the planned ones, and divides any of those that is still too wide.
UNNORM_LAZY std::vector<Bridge> build_bridges(const BridgeFitter& fit, const Planner& plan,
                                              Index count) {
  if (count <= 1) {
    if (std::optional<Bridge> single = fit({1, 0}, {0, 1}, count == 0)) return {*single};
  }
  const std::vector<Waymark> planned = plan(count);
  std::vector<Waymark> ahead(planned.rbegin(), planned.rend() - 1);
  std::vector<Bridge> bridges;
  for (Waymark here = planned.front(); !ahead.empty();) {
    const bool has_room =
        std::ssize(bridges) + std::ssize(ahead) < DensityRatioOptions::kMaxBridges;
    if (std::optional<Bridge> bridge = fit(here, ahead.back(), count == 0 && has_room)) {
      bridges.push_back(std::move(*bridge));
      here = ahead.back();
      ahead.pop_back();
    } else {
      ahead.push_back(between(here, ahead.back()));
    }
  }
  return bridges;
}

/// The whole fit. Throws FitError if a bridge joins samples that do not meet.
UNNORM_LAZY DensityRatioFit telescope(const Check& check, const TwoSamples& samples,
                                      const BridgeFitter& fit_bridge, const Planner& plan,
                                      const DensityRatioOptions& options) {
  const auto checked_fit = [&](Waymark from, Waymark to, bool may_refuse) {
    std::optional<Bridge> bridge = fit_bridge(from, to, may_refuse);
    if (!bridge || bridge->overlap * static_cast<double>(samples.fewer_rows()) >= 1) return bridge;
    check.fail(
        Cause::no_overlap,
        "no overlap: a bridge tells all points of its two samples apart, so the size of the ",
        "ratio is unknown; ",
        options.bridges > 0 ? "leave options.bridges at 0"
                            : "the samples are too far apart for the most bridges allowed");
  };
  DensityRatioFit fit{.dimension = samples.p.cols(),
                      .bridges = build_bridges(checked_fit, plan, options.bridges),
                      .threads = options.threads};
  fit.divergence = fit.log_ratio(samples.p).mean();
  for (const Bridge& bridge : fit.bridges) {
    ++fit.summary.bridges;
    fit.summary.networks += bridge.has_network ? 1 : 0;
    fit.summary.overlap = std::min(fit.summary.overlap, bridge.overlap);
    if (bridge.status != Status::converged) fit.summary.status = bridge.status;
  }
  return fit;
}

}  // namespace unnorm::detail
