// A multilayer perceptron with one output, as a Model.
#pragma once

#include <cstdint>
#include <numbers>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {

/// The nonlinearity of a hidden layer.
enum class Activation {
  silu,  ///< z · sigmoid(z), which is smooth.
  relu,  ///< max(z, 0).
};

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
    std::vector<Block<S>> outputs;   ///< Of each layer.
    std::vector<Block<S>> slopes;    ///< Of each hidden layer's nonlinearity.
    std::vector<Block<S>> adjoints;  ///< The adjoints of each layer's sums.
    Index rows = kBlockRows;         ///< Those that `log_density` evaluates; the others get 0.
  };

  /// A network with this many inputs.
  explicit Perceptron(Index dimension, const PerceptronOptions& options = {}) : options_(options) {
    constexpr Index kMaxWidth = 1 << 14;       // a block of a layer then takes 32 MB in double
    constexpr Index kMaxParameters = 1 << 26;  // a gradient then takes 512 MB
    const detail::Check check("Perceptron");
    check.between("dimension", dimension, 1, kMaxWidth);
    check.positive("options.sharpness", options.sharpness);
    Layer layer{0, dimension, 0};
    for (std::size_t l = 0; l <= options.hidden.size(); ++l) {
      layer.units = l < options.hidden.size() ? options.hidden[l] : 1;
      check.between("the width of a hidden layer", layer.units, 1, kMaxWidth);
      layers_.push_back(layer);
      layer = {layer.biases() + layer.units, layer.units, 0};
      check.between("the number of parameters", layer.first, 1, kMaxParameters);
    }
  }

  /// The number of inputs.
  Index dimension() const { return layers_.front().inputs; }
  /// The number of weights and biases.
  Index parameter_count() const { return layers_.back().biases() + 1; }
  /// Tells mini-batch training that many θ fit equally well, and that all have a scale of 1.
  bool is_network() const { return true; }

  /// Random hidden layers that keep the variance of their inputs (He et al., 2015), with the input
  /// of each unit of the first equal to 0 at a row of the data. The last layer is 0, so f starts as
  /// 0.
  Eigen::VectorXd start(const DataView& data) const {
    detail::Check("Perceptron::start").data_to_fit("data", data, dimension());
    Random random(options_.seed, "perceptron");
    Eigen::VectorXd theta = Eigen::VectorXd::Zero(parameter_count());
    for (std::size_t l = 0; l + 1 < layers_.size(); ++l) {
      const Layer& layer = layers_[l];
      const double gain = l == 0 ? options_.sharpness : l == 1 ? 1 / options_.sharpness : 1;
      const double deviation = gain * std::sqrt(2 / static_cast<double>(layer.inputs));
      for (Index i = 0; i < layer.units; ++i) {
        const Index row = random.below(data.rows());
        for (Index j = 0; j < layer.inputs; ++j) {
          const double weight = deviation * random.normal();
          theta[layer.first + i * layer.inputs + j] = weight;
          if (l == 0) theta[layer.biases() + i] -= weight * data(row, j);
        }
      }
    }
    return theta;
  }

  /// f of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    workspace.outputs.resize(layers_.size());
    workspace.slopes.resize(layers_.size() - 1);
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      multiply(l == 0 ? x : workspace.outputs[l - 1], layers_[l].weights(theta),
               workspace.outputs[l], workspace.rows);
      if (l + 1 == layers_.size()) break;
      activate(&theta[layers_[l].biases()], workspace.rows, workspace.outputs[l],
               workspace.slopes[l]);
    }
    out.setZero();
    const auto shift = [bias = theta[layers_.back().biases()]](Packet z) { return z + bias; };
    simd::transform_first(workspace.rows, out.data(), shift, workspace.outputs.back().data());
  }

  /// Adds Σ w ∇f, by backpropagation.
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    const std::size_t hidden = layers_.size() - 1;
    workspace.adjoints.resize(layers_.size());
    gradient[layers_.back().biases()] += weights.sum();
    if (hidden == 0) workspace.adjoints[0] = weights.matrix();
    if (hidden > 0) pass_back_output(theta, weights, gradient, workspace);
    for (std::size_t l = std::max<std::size_t>(hidden, 1) - 1; l > 0; --l) {
      add_inner_products(workspace.adjoints[l], workspace.outputs[l - 1],
                         layers_[l].weights(gradient));
      multiply(workspace.adjoints[l], layers_[l].weights(theta).transpose(),
               workspace.adjoints[l - 1]);
      pass_back(workspace.slopes[l - 1], workspace.adjoints[l - 1],
                &gradient[layers_[l - 1].biases()]);
    }
    add_inner_products(workspace.adjoints[0], x, layers_[0].weights(gradient));
  }

 private:
  using Packet = simd::Packet<S>;

  /// Beyond ±kLimit the sigmoid is 0 or 1 to rounding, and products with it could be subnormal.
  static constexpr S kLimit = detail::by_precision<S>(40, 20);

  /// Where a layer's parameters are.
  struct Layer {
    Index first;
    Index inputs;
    Index units;

    Index biases() const { return first + units * inputs; }
    Eigen::Map<const RowMajorMatrix<S>> weights(const Vector<S>& theta) const {
      return {&theta[first], units, inputs};
    }
    Eigen::Map<RowMajorMatrix<S>> weights(Vector<S>& theta) const {
      return {&theta[first], units, inputs};
    }
  };

  /// Adds the biases to the sums, applies the nonlinearity in place, and keeps its slopes.
  void activate(const S* biases, Index rows, Block<S>& sums, Block<S>& slopes) const {
    slopes.resize(Eigen::NoChange, sums.cols());
    Column<S> odds;
    for (Index unit = 0; unit < sums.cols(); ++unit) {
      const S bias = biases[unit];
      S* const value = &sums(0, unit);
      S* const slope = &slopes(0, unit);
      if (options_.activation == Activation::relu) {
        simd::transform_first(
            rows, slope, [&](Packet z) { return z + bias > 0 ? simd::broadcast(S(1)) : Packet{}; },
            value);
        simd::transform_first(
            rows, value, [&](Packet z) { return simd::max(z + bias, Packet{}); }, value);
        continue;
      }
      // Two short loops keep more packets in flight than one long one.
      simd::transform_first(
          rows, odds.data(), [&](Packet z) { return bounded_exp(-bias - z); }, value);
      for (Index i = 0; i < rows; i += simd::kLanes<S>) {
        const Packet z = simd::load(value + i) + bias;
        const Packet sigmoid = z > -kLimit ? 1 / (1 + simd::load(&odds[i])) : Packet{};
        simd::store(value + i, z * sigmoid);
        simd::store(slope + i, sigmoid + z * sigmoid * (1 - sigmoid));
      }
    }
  }

  /// exp of x held within ±kLimit, where it needs none of its general guards.
  [[gnu::always_inline]] static Packet bounded_exp(Packet x) {
    x = simd::max(simd::min(x, simd::broadcast(kLimit)), simd::broadcast(-kLimit));
    const auto n = simd::nearest_whole(x * std::numbers::log2e_v<S>);
    return detail::exp_of_remainder(x, n.value) * simd::power_of_two(n);
  }

  /// Propagates the adjoints back through the nonlinearity, and adds their sums to the biases'
  /// gradient.
  static void pass_back(const Block<S>& slopes, Block<S>& adjoints, S* bias_gradient) {
    for (Index unit = 0; unit < adjoints.cols(); ++unit) {
      const S* const slope = &slopes(0, unit);
      S* const adjoint = &adjoints(0, unit);
      Packet sum{};
      for (Index i = 0; i < kBlockRows; i += simd::kLanes<S>) {
        const Packet product = simd::load(adjoint + i) * simd::load(slope + i);
        simd::store(adjoint + i, product);
        sum += product;
      }
      bias_gradient[unit] += simd::sum(sum);
    }
  }

  /// Both products of the last layer and `pass_back` before it, in one pass over memory.
  void pass_back_output(const Vector<S>& theta, const Column<S>& weights, Vector<S>& gradient,
                        Workspace& workspace) const {
    const std::size_t l = layers_.size() - 2;
    workspace.adjoints[l].resize(Eigen::NoChange, layers_[l].units);
    for (Index unit = 0; unit < layers_[l].units; ++unit) {
      const S factor = theta[layers_.back().first + unit];
      const S* const value = &workspace.outputs[l](0, unit);
      const S* const slope = &workspace.slopes[l](0, unit);
      S* const adjoint = &workspace.adjoints[l](0, unit);
      Packet for_factor{};
      Packet for_bias{};
      for (Index i = 0; i < kBlockRows; i += simd::kLanes<S>) {
        const Packet weight = simd::load(&weights[i]);
        const Packet product = factor * weight * simd::load(slope + i);
        simd::store(adjoint + i, product);
        for_factor += weight * simd::load(value + i);
        for_bias += product;
      }
      gradient[layers_.back().first + unit] += simd::sum(for_factor);
      gradient[layers_[l].biases() + unit] += simd::sum(for_bias);
    }
  }

  PerceptronOptions options_;
  std::vector<Layer> layers_;
};

}  // namespace unnorm
