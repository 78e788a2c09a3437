// The loss of networks on a batch.
// Threads first share the strips of a batch, for the passes forward and backward, and then the
// units, for the gradient. So no gradient is stored twice, and no sum depends on the threads.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "unnorm/core/parallel.hpp"
#include "unnorm/engine/network_loss.hpp"
#include "unnorm/nn/fixed_layer.hpp"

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
        passes_(networks_.size()) {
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
    use_fixed_point(theta, gradient != nullptr ? std::ssize(rows) : 0);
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
  /// A wide layer in fixed point, with a pass for each strip.
  struct Fixed {
    FixedLayer layer;
    std::vector<FixedPass> passes{};
  };

  /// Rounds the layers for which that pays in a step on so many rows. A loss alone stays in float,
  /// so that it judges the very numbers that the fit will compute.
  UNNORM_LAZY void use_fixed_point(const Eigen::VectorXf& theta, Index rows) {
    std::vector<const float*> weights;
    for (std::size_t n = 0; n < networks_.size(); ++n) {
      const std::vector<Layer>& layers = networks_[n]->layers;
      for (Pass<float>& pass : passes_[n]) pass.fixed.assign(layers.size(), nullptr);
      for (std::size_t l = 0; l < layers.size(); ++l) {
        const Layer& layer = layers[l];
        if (!layer.reaches.empty() || !FixedLayer::pays(layer.inputs, layer.units, rows)) continue;
        if (fixed_.size() == weights.size())
          fixed_.push_back({FixedLayer(layer.inputs, layer.units, n + l > 0)});
        Fixed& fixed = fixed_[weights.size()];
        weights.push_back(&theta[layer.first]);
        fixed.passes.resize(passes_[n].size(), FixedPass(fixed.layer));
        for (std::size_t s = 0; s < fixed.passes.size(); ++s)
          passes_[n][s].fixed[l] = &fixed.passes[s];
      }
    }
    const Index parts = weights.empty() ? 0 : std::ssize(shares_);
    parallel_for(parts, threads_, [&](Index part, int) {
      for (std::size_t k = 0; k < weights.size(); ++k) fixed_[k].layer.set(weights[k], part, parts);
    });
  }

  const NetworkLoss& loss_;
  const RowMajorMatrix<float>& data_;
  int threads_;
  std::vector<const Network*> networks_;
  std::vector<std::vector<std::pair<std::size_t, Units>>> shares_;  // of the gradient
  std::vector<Strip<float>> strips_;
  std::vector<std::vector<Pass<float>>> passes_;  // by network and strip
  std::deque<Fixed> fixed_;                       // which never moves its entries
};

}  // namespace unnorm::detail
