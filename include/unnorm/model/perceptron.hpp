// A multilayer perceptron with one output, as a Model.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "unnorm/model/model.hpp"
#include "unnorm/nn/network.hpp"

namespace unnorm {

/// The shape of a Perceptron, and how it starts.
struct PerceptronOptions {
  /// The width of each hidden layer. With none, the function is affine.
  std::vector<Index> hidden{128, 128};
  /// The nonlinearity of all hidden layers.
  Activation activation = Activation::silu;
  /// The size of the first layer's starting weights. Larger ones find fine detail sooner.
  double sharpness = 1;
  /// Selects the starting weights.
  std::uint64_t seed = 0;
};

/// ln φ = f(x; θ), a fully connected network. θ holds each layer's weights, a row for each unit,
/// and then its biases. The inputs should have a scale of about 1. On its own exp f does not
/// integrate: it suits a ratio of densities, and NeuralEnergy makes a density of it.
template <Real S = float>
class Perceptron {
 public:
  using Scalar = S;

  /// Scratch space for one thread.
  struct Workspace {
    std::array<detail::Pass<S>, kBlockRows / detail::kStripRows> passes;  ///< Of each strip.
    Index rows = kBlockRows;  ///< Those that `log_density` evaluates; the others get 0.
  };

  /// A network with this many inputs.
  explicit Perceptron(Index dimension, const PerceptronOptions& options = {}) : options_(options) {
    const detail::Check check("Perceptron");
    check.between("dimension", dimension, 1, 1 << 14);
    check.positive("options.sharpness", options.sharpness);
    network_ = detail::Network::dense(check, dimension, options.hidden, 1, options.activation);
  }

  /// The number of inputs.
  Index dimension() const { return network_.inputs(); }
  /// The number of weights and biases.
  Index parameter_count() const { return network_.end(); }
  /// Tells mini-batch training that many θ fit equally well, and that all have a scale of 1.
  bool is_network() const { return true; }

  /// Random hidden layers that keep the variance of their inputs (He et al., 2015), with the input
  /// of each unit of the first equal to 0 at a row of the data. The last layer is 0, so f starts as
  /// 0.
  Eigen::VectorXd start(const DataView& data) const {
    detail::Check("Perceptron::start").data_to_fit("data", data, dimension());
    Random random(options_.seed, "perceptron");
    Eigen::VectorXd theta = Eigen::VectorXd::Zero(parameter_count());
    for (std::size_t l = 0; l + 1 < network_.layers.size(); ++l) {
      const detail::Layer& layer = network_.layers[l];
      const double gain = l == 0 ? options_.sharpness : l == 1 ? 1 / options_.sharpness : 1;
      const double deviation = gain * std::sqrt(2 / static_cast<double>(layer.inputs));
      for (Index i = 0; i < layer.units; ++i) {
        const Index row = random.below(data.rows());
        for (Index j = 0; j < layer.inputs; ++j) {
          const double weight = deviation * random.normal();
          theta[layer.weight(i, j)] = weight;
          if (l == 0) theta[layer.bias(i)] -= weight * data(row, j);
        }
      }
    }
    return theta;
  }

  /// f of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    out.setZero();
    for (Index first = 0; first < workspace.rows; first += kRows) {
      detail::Pass<S>& pass = workspace.passes[first / kRows];
      const Index rows = std::min(kRows, workspace.rows - first);
      network_.begin(pass);
      pass.input() = x.template middleRows<kRows>(first);
      network_.forward(theta, pass, rows);
      std::copy_n(pass.output().data(), rows, &out[first]);
    }
  }

  /// Adds Σ w ∇f, by backpropagation.
  void add_gradient(const Vector<S>& theta, const Block<S>& /*x*/, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    for (Index first = 0; first < kBlockRows; first += kRows) {
      detail::Pass<S>& pass = workspace.passes[first / kRows];
      std::copy_n(&weights[first], kRows, pass.adjoints.back().data());
      network_.backward(theta, pass);
    }
    for (const detail::Units& units : network_.pieces()) {
      network_.add_gradient<S>(workspace.passes, units, gradient);
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  static constexpr Index kRows = detail::kStripRows;

  PerceptronOptions options_;
  detail::Network network_;
};

}  // namespace unnorm
