// The products of a wide layer in fixed point, for the steps of training. Their rounding is far
// below the noise of a batch.
#pragma once

#include "unnorm/nn/fixed_point.hpp"

namespace unnorm::detail {

/// What one strip leaves at a layer.
struct FixedPass {
  FixedPanels samples;    ///< Of the inputs, and later of the units' adjoints.
  FixedPanels inputs;     ///< Each input over the samples, for the gradient.
  FixedColumns adjoints;  ///< Each unit's over the samples, likewise.
};

/// The weights of a dense layer.
class FixedLayer {
 public:
  /// Whether the products of a batch save more time than the rounding takes.
  static bool pays(Index inputs, Index units, Index rows) {
    return kMultipliesPairs && std::min({inputs, units, rows}) >= 2 * kStripRows;
  }

  /// Only a layer with `to_inputs` can go `backward` to them.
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

  /// Sets the units' sums, and calls finish(first, last) on each few while they are in cache.
  template <class Finish>
  void forward(const Strip<float>& inputs, FixedPass& pass, Strip<float>& sums,
               const Finish& finish) const {
    constexpr Index kUnits = 24;
    pass.samples.set(inputs);
    for (Index first = 0; first < units_; first += kUnits) {
      const Index last = std::min(first + kUnits, units_);
      pass.samples.multiply(by_unit_.factors(first, last), &sums(0, first));
      finish(first, last);
    }
  }

  /// Rounds the two factors of the gradient of the weights.
  UNNORM_LAZY void keep_for_gradient(const Strip<float>& inputs, const Strip<float>& of_units,
                                     FixedPass& pass) const {
    pass.inputs.resize(inputs_, kStripRows);
    float panel[kPanelWidth<float> * kStripRows] = {};
    for (Index p = 0; p < pass.inputs.panels(); ++p) {
      transpose_panel(inputs, p * kPanelWidth<float>, panel);
      pass.inputs.set(p, panel, kPanelWidth<float>);
    }
    pass.adjoints.resize(kStripRows, units_);
    pass.adjoints.set(of_units.data(), 0, units_);
  }

  /// Takes the adjoints of the units to those of the inputs.
  UNNORM_LAZY void backward(const Strip<float>& of_units, FixedPass& pass,
                            Strip<float>& of_inputs) const {
    pass.samples.set(of_units);
    for (Index p = 0; p < by_input_.panels(); ++p) {
      const Index first = p * kPanelWidth<float>;
      const Index count = std::min(kPanelWidth<float>, inputs_ - first);
      pass.samples.multiply(by_input_.factors(p, count), &of_inputs(0, first));
    }
  }

 private:
  Index inputs_;
  Index units_;
  FixedColumns by_unit_;
  FixedPanels by_input_;
};

}  // namespace unnorm::detail
