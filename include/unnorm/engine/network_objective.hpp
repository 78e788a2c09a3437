// The loss of networks on a batch.
// Threads first share the strips of a batch, for the passes forward and backward, and then the
// units, for the gradient. So no gradient is stored twice, and no sum depends on the threads.
#pragma once

#include <algorithm>
#include <utility>

#include "unnorm/core/parallel.hpp"
#include "unnorm/engine/network_loss.hpp"

namespace unnorm::detail {

/// The mean of a NetworkLoss over chosen rows, and its gradient. The arguments must outlive it.
class NetworkObjective {
 public:
  NetworkObjective(const NetworkLoss& loss, const RowMajorMatrix<float>& X, int threads)
      : loss_(loss),
        data_(X),
        threads_(threads),
        networks_(loss.networks()),
        shares_(thread_count(threads)),
        passes_(networks_.size()),
        fixed_(networks_.size()) {
    // Each thread gets consecutive units, whose gradient is then in its cache for Adam's step.
    const auto each_piece = [&](const auto& visit) {
      for (std::size_t n = 0; n < networks_.size(); ++n) {
        for (const Units& units : networks_[n]->pieces()) {
          const Index reach = networks_[n]->layers[units.layer].reach(units.last - 1);
          visit(n, units, (units.last - units.first) * (reach + 16));
        }
      }
    };
    Index total = 0;
    each_piece([&](std::size_t, const Units&, Index cost) { total += cost; });
    Index done = 0;
    each_piece([&](std::size_t n, const Units& units, Index cost) {
      shares_[(done + cost / 2) * std::ssize(shares_) / total].emplace_back(n, units);
      done += cost;
    });
  }

  /// The seed fixes the loss's random numbers. Without `gradient`, only the loss is computed.
  UNNORM_LAZY double operator()(const Eigen::VectorXf& theta, std::span<const Index> rows,
                                std::uint64_t seed, Eigen::VectorXf* gradient = nullptr) {
    const Index strips = strip_count(std::ssize(rows));
    // The gradient needs the passes of all strips; the loss, one for each thread.
    const Index slots = std::max<Index>(gradient != nullptr ? strips : 0, thread_count(threads_));
    if (std::ssize(strips_) < slots) {
      strips_.resize(slots);
      for (auto& passes : passes_) passes.resize(slots);
    }
    round_weights(theta, gradient != nullptr ? std::ssize(rows) : 0);
    const Index own = theta.size() - networks_.back()->end();
    Eigen::MatrixXf own_gradients = Eigen::MatrixXf::Zero(own, slots);
    Eigen::VectorXd sums(strips);
    const auto pass_strip = [&](Index s, int thread) {
      const Index slot = gradient != nullptr ? s : thread;
      const Index count = std::min(kStripRows, std::ssize(rows) - s * kStripRows);
      StripColumn<float> weights = StripColumn<float>::Zero();
      weights.head(count) = 1 / static_cast<float>(rows.size());
      StripTerms terms{theta,
                       strips_[slot],
                       rows.subspan(s * kStripRows, count),
                       Random(seed, "strip", s),
                       {},
                       gradient != nullptr ? weights.data() : nullptr,
                       own_gradients.col(slot)};
      load_strip(data_, terms.positions, terms.rows);
      for (std::size_t n = 0; n < networks_.size(); ++n) {
        passes_[n][slot].fixed_layers = fixed_[n];
        networks_[n]->begin(*terms.passes.emplace_back(&passes_[n][slot]));
      }
      StripColumn<float> losses;
      loss_.evaluate(terms, losses.data());
      sums[s] = losses.head(count).cast<double>().sum();
    };
    const Index parts = std::min(strips, std::ssize(shares_));
    parallel_for(parts, threads_, [&](Index part, int thread) {
      for (Index s = part; s < strips; s += parts) pass_strip(s, thread);
    });
    if (gradient != nullptr) {
      gradient->tail(own).setZero();
      for (Index s = 0; s < strips; ++s) gradient->tail(own) += own_gradients.col(s);
      parallel_for(std::ssize(shares_), threads_, [&](Index share, int) {
        for (const auto& [n, units] : shares_[share]) {
          const Layer& layer = networks_[n]->layers[units.layer];
          const Index count = units.last - units.first;
          gradient->segment(layer.weight(units.first, 0), count * layer.inputs).setZero();
          gradient->segment(layer.bias(units.first), count).setZero();
          networks_[n]->add_gradient(std::span<const Pass<float>>(passes_[n]).first(strips), units,
                                     *gradient);
        }
      });
    }
    return sums.sum() / static_cast<double>(rows.size());
  }

 private:
  /// Rounds the layers for which that pays in a step on so many rows. A loss alone stays in float,
  /// so that it judges the very numbers that the fit will compute.
  UNNORM_LAZY void round_weights(const Eigen::VectorXf& theta, Index rows) {
    std::vector<std::pair<FixedLayer*, const float*>> chosen;
    for (std::size_t n = 0; n < networks_.size(); ++n) {
      fixed_[n].resize(networks_[n]->layers.size());
      for (std::size_t l = 0; l < fixed_[n].size(); ++l) {
        const Layer& layer = networks_[n]->layers[l];
        std::optional<FixedLayer>& fixed = fixed_[n][l];
        if (layer.reaches.empty() && FixedLayer::pays(layer.inputs, layer.units, rows)) {
          if (!fixed) fixed.emplace(layer.inputs, layer.units, n + l > 0);
          chosen.emplace_back(&*fixed, &theta[layer.first]);
        } else {
          fixed.reset();
        }
      }
    }
    const Index parts = chosen.empty() ? 0 : std::ssize(shares_);
    parallel_for(parts, threads_, [&](Index part, int) {
      for (const auto& [fixed, weights] : chosen) fixed->set(weights, part, parts);
    });
  }

  const NetworkLoss& loss_;
  const RowMajorMatrix<float>& data_;
  int threads_;
  std::vector<const Network*> networks_;
  std::vector<std::vector<std::pair<std::size_t, Units>>> shares_;  // of the gradient
  std::vector<Strip<float>> strips_;
  std::vector<std::vector<Pass<float>>> passes_;               // by network and strip
  std::vector<std::vector<std::optional<FixedLayer>>> fixed_;  // by network and layer
};

}  // namespace unnorm::detail
