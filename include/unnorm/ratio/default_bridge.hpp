// The default ratio model: the ratio of two fitted densities, and networks for what that misses.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "unnorm/ratio/density_term.hpp"
#include "unnorm/ratio/network.hpp"
#include "unnorm/ratio/network_inputs.hpp"
#include "unnorm/ratio/options.hpp"

namespace unnorm::detail {

/// The log-ratio of two waymarks.
class DefaultBridge {
 public:
  explicit DefaultBridge(DensityTerm term) : term_(std::move(term)) {}

  /// The log-ratio of each sample.
  UNNORM_LAZY void operator()(const Block<double>& z, Column<double>& out) const {
    out = term_(z);
    if (networks_.empty() || !inputs_) return;
    const Block<float> shown = (*inputs_)(z);
    for (const Network& network : networks_) {
      out += network(shown) / static_cast<double>(networks_.size());
    }
  }

  bool has_network() const { return !networks_.empty(); }

  /// The status of a kept network that did not converge, if there is one.
  Status status() const {
    for (const Network& network : networks_) {
      if (network.status() != Status::converged) return network.status();
    }
    return Status::converged;
  }

  /// Trains a network for each of several folds, and keeps their mean if the held-out rows show
  /// that it helps. The samples have their rows in random order.
  UNNORM_LAZY void add_networks(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q,
                                double distinct_rows, const DensityRatioOptions& options,
                                SharedProgress& progress) {
    // A gain of t nats on held-out rows has a chance of at most e⁻ᵗ if there is nothing to learn,
    // and each network gains a little by stopping at its best moment.
    constexpr double kLeastEvidence = 4;
    constexpr double kEvidenceOfStopping = 0.5;
    constexpr Index kFirstFolds = 2;
    constexpr double kManyRows = 10'000;  // these need no further folds to average over
    if (progress.cancelled()) return;
    const NetworkInputs& inputs = inputs_.emplace(p, q, distinct_rows);
    const Network::Side p_side = side_of(p, inputs, options.threads);
    const Network::Side q_side = side_of(q, inputs, options.threads);
    double evidence = 0;
    const auto train_folds = [&](Index first, Index last) {
      std::vector<std::optional<Network>> trained(last - first);
      parallel_for(last - first, options.threads, [&](Index item, int thread) {
        trained[item] =
            Network(p_side, q_side,
                    {.fold = first + item,
                     .distinct_rows = distinct_rows,
                     .seed = Random(options.seed, "bridge network", first + item).bits(),
                     .progress = progress.on(thread)});
      });
      for (std::optional<Network>& network : trained) {
        if (!network) continue;
        evidence += network->evidence() - kEvidenceOfStopping;
        networks_.push_back(std::move(*network));
      }
    };
    train_folds(0, kFirstFolds);
    if (evidence > 0 && distinct_rows < kManyRows) train_folds(kFirstFolds, kFolds);
    if (evidence < kLeastEvidence) networks_.clear();
  }

 private:
  UNNORM_LAZY Network::Side side_of(const DataView& x, const NetworkInputs& inputs,
                                    int threads) const {
    constexpr double kCertain = 100;  // a logit beyond which nothing changes, and floats are safe
    Network::Side side(x.rows(), 2 * x.cols());
    parallel_for(x.blocks(), threads, [&](Index b, int) {
      Block<double> z;
      x.load(b, z);
      const Column<double> offsets = term_(z).max(-kCertain).min(kCertain);
      store_block(offsets, b, side.offsets);
      store_block(inputs(z), b, side.inputs);
    });
    return side;
  }

  DensityTerm term_;
  std::optional<NetworkInputs> inputs_;
  std::vector<Network> networks_;
};

}  // namespace unnorm::detail
