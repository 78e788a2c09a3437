// The products of a wide layer in fixed point, for the steps of training. Their rounding is far
// below the noise of a batch.
#pragma once

#include "unnorm/nn/fixed_point.hpp"

namespace unnorm::detail {

/// The weights of a dense layer.
class FixedLayer {
 public:
  /// Whether the products of a batch save more time than the rounding takes.
  static bool pays(Index inputs, Index units, Index rows) {
    return kMultipliesPairs && std::min({inputs, units, rows}) >= 2 * kStripRows;
  }

  /// Only a layer with `to_inputs` can take a pass backward to them.
  UNNORM_LAZY FixedLayer(Index inputs, Index units, bool to_inputs)
      : inputs_(inputs), units_(units) {
    by_unit_.resize(inputs, units);
    if (to_inputs) by_input_.resize(inputs, units);
  }

  /// Rounds one of so many parts of the weights. Their biases must follow them in memory.
  UNNORM_LAZY void set(const float* weights, Index part, Index parts) {
    by_unit_.set(weights, units_ * part / parts, units_ * (part + 1) / parts);
    const Index panels = by_input_.panels();
    for (Index p = panels * part / parts; p < panels * (part + 1) / parts; ++p)
      by_input_.set(p, weights + p * kPanelWidth<float>, inputs_);
  }

  const FixedColumns& by_unit() const { return by_unit_; }
  const FixedPanels& by_input() const { return by_input_; }

 private:
  Index inputs_;
  Index units_;
  FixedColumns by_unit_;
  FixedPanels by_input_;
};

/// One strip's way through such a layer, which must outlive it.
class FixedPass {
 public:
  explicit FixedPass(const FixedLayer& layer) : layer_(&layer) {}

  /// Sets the units' sums, and calls finish(first, last) on each few while they are in cache.
  template <class Finish>
  void forward(const Strip<float>& inputs, Strip<float>& sums, const Finish& finish) {
    constexpr Index kUnits = 24;
    samples_.set(inputs);
    for (Index first = 0; first < sums.cols(); first += kUnits) {
      const Index last = std::min(first + kUnits, sums.cols());
      samples_.multiply(layer_->by_unit().factors(first, last), &sums(0, first));
      finish(first, last);
    }
  }

  /// Takes the adjoints of the units to those of the inputs.
  UNNORM_LAZY void backward(const Strip<float>& of_units, Strip<float>& of_inputs) {
    samples_.set(of_units);
    for (Index p = 0; p < layer_->by_input().panels(); ++p) {
      const Index first = p * kWidth;
      const Index count = std::min(kWidth, of_inputs.cols() - first);
      samples_.multiply(layer_->by_input().factors(p, count), &of_inputs(0, first));
    }
  }

  /// Rounds the two factors of the gradient of the weights.
  UNNORM_LAZY void keep_for_gradient(const Strip<float>& inputs, const Strip<float>& of_units) {
    inputs_.resize(inputs.cols(), kStripRows);
    float panel[kWidth * kStripRows] = {};
    for (Index p = 0; p < inputs_.panels(); ++p) {
      transpose_panel(inputs, p * kWidth, panel);
      inputs_.set(p, panel, kWidth);
    }
    adjoints_.resize(kStripRows, of_units.cols());
    adjoints_.set(of_units.data(), 0, of_units.cols());
  }

  /// Adds that gradient, for the first `count` inputs of a panel, to a column for each unit in
  /// [first, last).
  UNNORM_LAZY void add_gradient(Index panel, Index count, Index first, Index last,
                                float* sums) const {
    inputs_.multiply<true>(panel, adjoints_.factors(first, last), sums, kWidth, count);
  }

 private:
  static constexpr Index kWidth = kPanelWidth<float>;

  const FixedLayer* layer_;
  FixedPanels samples_;    // of the inputs, and later of the units' adjoints
  FixedPanels inputs_;     // each input over the samples
  FixedColumns adjoints_;  // each unit's over the samples
};

}  // namespace unnorm::detail
