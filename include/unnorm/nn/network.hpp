// Fully connected layers, forward and backward. Perceptrons, flows, autoencoders and nonlinear ICA
// are all made of these.
#pragma once

#include <span>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/nn/strip.hpp"

namespace unnorm {

/// The nonlinearity of a hidden layer.
enum class Activation {
  silu,    ///< z · sigmoid(z), which is smooth.
  relu,    ///< max(z, 0).
  none,    ///< z.
  square,  ///< z².
};

namespace detail {

/// activation(W x + b). From `first` on, θ holds W, a row for each unit, and then b.
struct Layer {
  Index first = 0;
  Index inputs = 0;
  Index units = 0;
  Activation activation = Activation::none;
  /// For a masked layer, how many leading inputs each unit sees, in ascending order. Its other
  /// weights are 0, and get no gradient.
  std::vector<Index> reaches{};

  Index weight(Index unit, Index input) const { return first + unit * inputs + input; }
  Index bias(Index unit) const { return first + units * inputs + unit; }
  Index reach(Index unit) const { return reaches.empty() ? inputs : reaches[unit]; }
};

class FixedPass;

/// One strip's way through a network. Entry l of each list belongs to the inputs of layer l.
template <Real Scalar>
struct Pass {
  std::vector<Strip<Scalar>> values;    ///< The caller sets the first, and reads the last.
  std::vector<Strip<Scalar>> adjoints;  ///< The caller sets the last, and reads the first.
  std::vector<Strip<Scalar>> slopes;    ///< Of the activations.
  std::vector<Vector<Scalar>> by_row;   ///< The values, transposed in panels for the gradient.
  std::vector<Index> finished;          ///< How many of the values are computed.
  /// For each layer that this step of training takes in fixed point, its state; or else null.
  std::vector<FixedPass*> fixed;

  Strip<Scalar>& input() { return values.front(); }
  Strip<Scalar>& output() { return values.back(); }
};

/// Consecutive units of one layer. Threads share the gradient by such pieces.
struct Units {
  std::size_t layer;
  Index first;
  Index last;
};

/// A chain of layers. It owns no parameters, so that several networks can share one θ.
struct Network {
  std::vector<Layer> layers{};

  /// Hidden layers of these widths and a linear one, whose parameters begin at `first`.
  static Network dense(const Check& check, Index inputs, std::span<const Index> hidden,
                       Index outputs, Activation activation, Index first = 0);

  Index inputs() const { return layers.front().inputs; }
  Index outputs() const { return layers.back().units; }
  /// The position in θ after the last parameter.
  Index end() const { return layers.back().bias(outputs()); }

  /// Draws the hidden layers' weights so that they keep the variance of their inputs (He et al.,
  /// 2015).
  void randomize(Random& random, Eigen::VectorXf& theta) const;

  /// Sizes a pass, and marks all its units as still to be computed.
  template <Real Scalar>
  void begin(Pass<Scalar>& pass) const;

  /// Computes the remaining units that depend on the first `known` inputs alone, for at least the
  /// first `rows` rows. So a masked network takes its inputs one by one for the price of one pass.
  template <Real Scalar>
  void advance(const Vector<Scalar>& theta, Pass<Scalar>& pass, Index known,
               Index rows = kStripRows) const;

  /// Computes all outputs from `pass.input()`, which `begin` has sized.
  template <Real Scalar>
  void forward(const Vector<Scalar>& theta, Pass<Scalar>& pass, Index rows = kStripRows) const {
    begin(pass);
    advance(theta, pass, inputs(), rows);
  }

  /// Backpropagates the last adjoints: to every layer, and on request to the inputs.
  template <Real Scalar>
  void backward(const Vector<Scalar>& theta, Pass<Scalar>& pass, bool to_inputs = false) const;

  /// Adds the gradient of these units' parameters, summed over passes that went `backward`.
  template <Real Scalar>
  void add_gradient(std::span<const Pass<Scalar>> passes, const Units& units,
                    Vector<Scalar>& gradient) const;

  /// All units, in pieces whose gradient stays in the first-level cache.
  std::vector<Units> pieces() const;
};

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nn/network_impl.hpp"
#endif
