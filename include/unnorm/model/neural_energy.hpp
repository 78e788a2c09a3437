// A perceptron that corrects a base distribution, so that the result always integrates.
#pragma once

#include <cmath>
#include <utility>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/perceptron.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// ln φ = ln p(x) + f(x; θ), where p is a normalised base density and f a Perceptron. f is squashed
/// into ±reach(), so Z is finite for every θ, and the tails are those of the base.
///
/// The network sees x, standardised under the base, and also ln p(x). With that input it can
/// sharpen or flatten the base as a whole, without learning its shape a second time.
template <Real S = float>
class NeuralEnergy {
 public:
  using Scalar = S;

  /// Scratch space for one thread.
  struct Workspace {
    Block<S> inputs;
    Column<S> slopes;  ///< The derivative of the squashing.
    typename Perceptron<S>::Workspace network;
  };

  /// On any Noise as the base. The closer that is to the data, the less there is to learn.
  template <class N>
  requires(!std::same_as<N, NeuralEnergy> &&
           Noise<N>) explicit NeuralEnergy(N base, const PerceptronOptions& options = {})
      : base_(std::move(base)), network_(base_.dimension() + 1, options) {
    standardize_inputs();
  }

  /// The number of variables.
  Index dimension() const { return base_.dimension(); }
  /// The number of the network's weights and biases.
  Index parameter_count() const { return network_.parameter_count(); }
  /// That of the base.
  Support support() const { return base_.support(); }
  /// As for Perceptron.
  bool is_network() const { return true; }
  /// The base distribution.
  const AnyNoise<S>& base() const { return base_; }
  /// The bound on |f|, in nats. A log-ratio of densities grows with the dimension.
  S reach() const { return static_cast<S>(15 + dimension()); }

  /// Parameters at which the model equals its base.
  Eigen::VectorXd start(const DataView& data) const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    find_inputs(x, workspace.inputs, out);
    Column<S> free;
    network_.log_density(theta, workspace.inputs, free, workspace.network);
    const Column<S> shrink = (1 + (free / reach()).square()).sqrt().inverse();
    out += free * shrink;
    workspace.slopes = shrink.cube();
  }

  /// Adds Σ w ∇ ln φ.
  void add_gradient(const Vector<S>& theta, const Block<S>& /*x*/, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    network_.add_gradient(theta, workspace.inputs, weights * workspace.slopes, gradient,
                          workspace.network);
  }

 private:
  template <class>
  friend struct detail::Fields;

  /// Sets the shift and scale of the network's inputs from a sample of the base.
  void standardize_inputs();

  void find_inputs(const Block<S>& x, Block<S>& inputs, Column<S>& log_base) const {
    constexpr S kFarthest = 1e3;  // keeps every sum finite, however far out a sample lies
    const Index d = dimension();
    base_.log_density(x, log_base);
    inputs.resize(Eigen::NoChange, d + 1);
    for (Index j = 0; j <= d; ++j) {
      const auto standardize = [shift = S(shift_[j]), scale = S(scale_[j])](auto value) {
        return simd::min(simd::max((value - shift) * scale, simd::broadcast(-kFarthest)),
                         simd::broadcast(kFarthest));
      };
      simd::transform(&inputs(0, j), standardize, j < d ? &x(0, j) : log_base.data());
    }
    // ln p falls like a square: its root keeps this input on the scale of the others.
    auto height = inputs.col(d).array();
    height = height / (4 + height.abs()).sqrt();
  }

  AnyNoise<S> base_;
  Perceptron<S> network_;
  Eigen::VectorXd shift_;
  Eigen::VectorXd scale_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, NeuralEnergy)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/neural_energy_impl.hpp"
#endif
