// The shape of a flow's network, its start, and its training.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/flow/fit.hpp"
#include "unnorm/flow/loss.hpp"
#include "unnorm/flow/whitening.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::detail {

/// A network whose outputs for variable j depend on the variables before j alone. The hidden units
/// are spread evenly over their degrees, the numbers of variables that they may depend on.
inline Network autoregressive_network(const Check& check, Index d, std::span<const Index> hidden,
                                      Index components) {
  Network network = Network::dense(check, d, hidden, 3 * components * d, Activation::silu);
  std::vector<Index> before(d);  // the degrees of a layer's inputs
  std::iota(before.begin(), before.end(), 1);
  for (Layer& layer : network.layers) {
    std::vector<Index> degrees(layer.units);
    for (Index unit = 0; unit < layer.units; ++unit) {
      degrees[unit] = &layer == &network.layers.back() ? unit / (3 * components)
                                                       : 1 + unit * (d - 1) / layer.units;
      layer.reaches.push_back(std::ranges::upper_bound(before, degrees[unit]) - before.begin());
    }
    before = std::move(degrees);
  }
  return network;
}

/// A flow that is close to the Gaussian with this whitening, with a size that suits `count` rows.
UNNORM_LAZY Flow untrained_flow(const Check& check, const Whitening& white, Index count,
                                const FlowOptions& options) {
  const Index d = white.mean.size();
  check.between("options.components", options.components, 0,
                MixtureDensity<float>::kMostComponents);
  // With few variables, the first one's own mixture must do much of the work.
  const Index components = options.components > 0    ? options.components
                           : d <= 4 && count >= 2000 ? 20
                                                     : 10;
  const Index usual =
      std::clamp<Index>(std::min(24 * (d + 1), 2 * std::lround(std::sqrt(count))), 24, 384);
  const std::vector<Index> hidden =
      options.hidden.empty() ? std::vector(3, d == 1 ? 1 : std::max(usual, d)) : options.hidden;
  Flow flow{white.mean, white.forward, autoregressive_network(check, d, hidden, components)};
  flow.parameters.setZero(flow.network.end());
  Random random(options.seed, "flow");
  flow.network.randomize(random, flow.parameters);
  // In few variables, steep first units find fine detail sooner.
  const auto steepness = static_cast<float>(std::max(1.0, std::sqrt(32 / static_cast<double>(d))));
  const Layer& first = flow.network.layers.front();
  for (Index unit = 0; unit < first.units; ++unit) {
    flow.parameters.segment(first.weight(unit, 0), d) *= steepness;
    flow.parameters[first.bias(unit)] = steepness * static_cast<float>(random.normal());
  }
  // The components lie at quantiles of a narrower Gaussian, and together have a variance of 1.
  Eigen::VectorXd means(components);
  for (Index k = 0; k < components; ++k) {
    means[k] =
        0.7 * normal_quantile((static_cast<double>(k) + 0.5) / static_cast<double>(components));
  }
  const double sharpness = -std::log(1 - means.squaredNorm() / static_cast<double>(components)) / 2;
  for (Index k = 0; k < components * d; ++k) {
    const Index bias = flow.network.layers.back().bias(3 * k);
    flow.parameters[bias + 1] = static_cast<float>(means[k % components]);
    flow.parameters[bias + 2] = static_cast<float>(sharpness);
  }
  return flow;
}

template <class>
TrainedFlow train_flow(const Check& check, const DataView& X, RowSplit& split,
                       const FlowOptions& options, const Flow* start, int max_steps) {
  const Index d = X.cols();
  NetworkTraining training = network_training(check, options, 3e-3);
  check.between("the number of columns of X", d, 1, 2048);
  Flow flow = start != nullptr ? *start : Flow{};
  Dequantizer dequantizer;
  if (start == nullptr) {
    const Eigen::MatrixXd rows = X.gather<double>(split.peek(std::max<Index>(16384, 32 * d)));
    const std::vector<ColumnProfile> columns = continuous_columns(check, rows, X.epsilon());
    dequantizer = Dequantizer(columns);
    const Whitening white = bulk_whitening(check, rows, columns, X.epsilon(), options.threads);
    flow = untrained_flow(check, white, split.size(), options);
  }
  Eigen::VectorXd log_jacobians(strip_count(X.rows()) * kStripRows);
  const auto compressed = map_strips<RowMajorMatrix<float>>(
      X, d, options.threads, [&](Strip<double>& x, Index s, Index) -> const Strip<double>& {
        dequantizer.spread(x, Random(options.seed, "rounding", s));
        flow.compress(x, &log_jacobians[s * kStripRows]);
        return x;
      });
  for (const Index i : split.held_out()) {
    training.loss_offset -= log_jacobians[i] / static_cast<double>(split.held_out().size());
  }
  training.patience = 2;
  training.max_steps = max_steps;
  training.tolerance = 3e-4 * static_cast<double>(d);
  TrainedNetworks trained =
      train_networks(check, FlowLoss(flow), compressed, split, flow.parameters, training);
  flow.parameters = std::move(trained.parameters);
  return {std::move(flow), trained.summary};
}

template <class>
TrainedFlow fit_flow(const DataView& X, const FlowOptions& options) {
  const Check check("fit_flow");
  check.data("X", X, options.threads);
  check.non_negative("options.held_out_rows", static_cast<double>(options.held_out_rows));
  const SerialEigen serial;
  RowSplit split(check, X, options.held_out_rows, options.seed, /*keep_copies_together=*/true);
  return train_flow(check, X, split, options);
}

}  // namespace unnorm::detail
