// The three products of a layer. All run on one kernel, which multiplies packets by single numbers,
// so the gradient of the weights takes the layer's inputs transposed. Masked weights are skipped.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/nn/activation.hpp"
#include "unnorm/nn/fixed_layer.hpp"

namespace unnorm::detail {

/// Sets `Outputs` columns of a strip at `out` to x wᵀ, or adds that to them.
template <int Outputs, bool Adds, class Scalar>
void multiply_strip(const Scalar* x, Index inputs, Strided<const Scalar> w, Scalar* out,
                    Index rows) {
  for_each_tile<kTilePackets>(
      0, (rows - 1) / simd::kLanes<Scalar> + 1, [&](Index packet, auto packets) {
        const Index row = packet * simd::kLanes<Scalar>;
        multiply_tile<Outputs, decltype(packets)::value>(
            x + row, kStripRows, inputs, w, [out, row](int i, Index at, simd::Packet<Scalar> sum) {
              Scalar* const to = out + i * kStripRows + row + at;
              simd::store(to, Adds ? sum + simd::load(to) : sum);
            });
      });
}

/// Copies a strip to panels.
template <Real Scalar>
void transpose_in_panels(const Strip<Scalar>& x, Vector<Scalar>& panels) {
  constexpr Index kWidth = kPanelWidth<Scalar>;
  panels.resize((x.cols() + kWidth - 1) / kWidth * kWidth * kStripRows);
  for (Index j = 0; j < x.cols(); j += kWidth) transpose_panel(x, j, &panels[j * kStripRows]);
}

UNNORM_INLINE Network Network::dense(const Check& check, Index inputs,
                                     std::span<const Index> hidden, Index outputs,
                                     Activation activation, Index first) {
  constexpr Index kMaxWidth = 1 << 14;       // a block of a layer then takes 32 MB in double
  constexpr Index kMaxParameters = 1 << 26;  // a gradient then takes 512 MB
  Network network;
  for (std::size_t l = 0; l <= hidden.size(); ++l) {
    const bool is_hidden = l < hidden.size();
    if (is_hidden) check.between("the width of a hidden layer", hidden[l], 1, kMaxWidth);
    network.layers.push_back({first, inputs, is_hidden ? hidden[l] : outputs,
                              is_hidden ? activation : Activation::none});
    first = network.end();
    inputs = network.outputs();
    check.between("the number of parameters", first, 1, kMaxParameters);
  }
  return network;
}

UNNORM_INLINE void Network::randomize(Random& random, Eigen::VectorXf& theta) const {
  for (const Layer& layer : std::span(layers).first(layers.size() - 1)) {
    Eigen::MatrixXf normals(layer.inputs, layer.units);
    random.fill_normal(normals);
    for (Index unit = 0; unit < layer.units; ++unit) {
      const float deviation =
          std::sqrt(2 / static_cast<float>(std::max<Index>(layer.reach(unit), 1)));
      for (Index j = 0; j < layer.reach(unit); ++j) {
        theta[layer.weight(unit, j)] = deviation * normals(j, unit);
      }
    }
  }
}

UNNORM_INLINE std::vector<Units> Network::pieces() const {
  constexpr Index kUnits = 48;
  std::vector<Units> all;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    for (Index first = 0; first < layers[l].units; first += kUnits) {
      all.push_back({l, first, std::min(first + kUnits, layers[l].units)});
    }
  }
  return all;
}

template <Real Scalar>
void Network::begin(Pass<Scalar>& pass) const {
  const std::size_t count = layers.size() + 1;
  pass.finished.assign(count, 0);
  pass.values.resize(count);
  pass.adjoints.resize(count);
  pass.slopes.resize(count);
  pass.fixed.resize(layers.size());
  for (std::size_t l = 0; l < count; ++l) {
    const Index width = l == 0 ? inputs() : layers[l - 1].units;
    if (pass.values[l].cols() == width) continue;
    pass.values[l].setZero(kStripRows, width);
    pass.adjoints[l].resize(Eigen::NoChange, width);
    pass.slopes[l].resize(Eigen::NoChange, width);
  }
}

template <Real Scalar>
void Network::advance(const Vector<Scalar>& theta, Pass<Scalar>& pass, Index known,
                      Index rows) const {
  for (std::size_t l = 0; l < layers.size(); ++l) {
    const Layer& layer = layers[l];
    Strip<Scalar>& out = pass.values[l + 1];
    Index last = pass.finished[l + 1];
    while (last < layer.units && layer.reach(last) <= known) ++last;
    const auto finish = [&](Index first, Index end) {
      for (Index unit = first; unit < end; ++unit) {
        activate(layer.activation, theta[layer.bias(unit)], rows, &out(0, unit),
                 &pass.slopes[l + 1](0, unit));
      }
    };
    if (pass.fixed[l] == nullptr) {
      for_each_tile<6>(pass.finished[l + 1], last, [&](Index first, auto size) {
        multiply_strip<decltype(size)::value, false, Scalar>(
            pass.values[l].data(), layer.reach(first + size - 1),
            {&theta[layer.weight(first, 0)], layer.inputs, 1}, &out(0, first), rows);
        finish(first, first + size);
      });
    } else if constexpr (std::same_as<Scalar, float>) {
      pass.fixed[l]->forward(pass.values[l], out, finish);
    }
    known = pass.finished[l + 1] = last;
  }
}

template <Real Scalar>
void Network::backward(const Vector<Scalar>& theta, Pass<Scalar>& pass, bool to_inputs) const {
  // The weights are read across their rows, of which only so many stay in the first-level cache.
  constexpr Index kUnits = 48;
  pass.by_row.resize(layers.size());
  for (std::size_t l = layers.size(); l-- > 0;) {
    const Layer& layer = layers[l];
    Strip<Scalar>& of_units = pass.adjoints[l + 1];
    if (layer.activation != Activation::none) of_units.array() *= pass.slopes[l + 1].array();
    if constexpr (std::same_as<Scalar, float>) {
      if (FixedPass* const fixed = pass.fixed[l]) {
        fixed->keep_for_gradient(pass.values[l], of_units);
        if (l > 0 || to_inputs) fixed->backward(of_units, pass.adjoints[l]);
        continue;
      }
    }
    transpose_in_panels(pass.values[l], pass.by_row[l]);
    if (l == 0 && !to_inputs) break;
    pass.adjoints[l].setZero();
    for (Index unit = 0; unit < layer.units; unit += kUnits) {
      const Index count = std::min(kUnits, layer.units - unit);
      for_each_tile<6>(0, layer.reach(unit + count - 1), [&](Index first, auto size) {
        multiply_strip<decltype(size)::value, true, Scalar>(
            &of_units(0, unit), count, {&theta[layer.weight(unit, first)], 1, layer.inputs},
            &pass.adjoints[l](0, first), kStripRows);
      });
    }
  }
}

template <Real Scalar>
void Network::add_gradient(std::span<const Pass<Scalar>> passes, const Units& units,
                           Vector<Scalar>& gradient) const {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  constexpr Index kWidth = kPanelWidth<Scalar>;
  const Layer& layer = layers[units.layer];
  const Index reach = layer.reach(units.last - 1);
  // Sums gather here, where rows are whole packets and no other thread writes.
  Eigen::Matrix<Scalar, kWidth, Eigen::Dynamic> sums(kWidth, units.last - units.first);
  for (Index j = 0; j < reach; j += kWidth) {
    sums.setZero();
    const Index packets = (std::min(kWidth, reach - j) - 1) / kLanes + 1;
    for (const Pass<Scalar>& pass : passes) {
      if constexpr (std::same_as<Scalar, float>) {
        if (const FixedPass* const fixed = pass.fixed[units.layer]) {
          fixed->add_gradient(j / kWidth, packets * kLanes, units.first, units.last, sums.data());
          continue;
        }
      }
      const Scalar* const panel = &pass.by_row[units.layer][j * kStripRows];
      for_each_tile<kTilePackets>(0, packets, [&](Index packet, auto wide) {
        for_each_tile<6>(units.first, units.last, [&](Index first, auto size) {
          multiply_tile<decltype(size)::value, decltype(wide)::value, Scalar>(
              panel + packet * kLanes, kWidth, kStripRows,
              {&pass.adjoints[units.layer + 1](0, first), kStripRows, 1},
              [to = &sums(packet * kLanes, first - units.first)](int i, Index at,
                                                                 simd::Packet<Scalar> sum) {
                Scalar* const own = to + i * kPanelWidth<Scalar> + at;
                simd::store(own, sum + simd::load(own));
              });
        });
      });
    }
    for (Index unit = units.first; unit < units.last; ++unit) {
      const Index count = std::min(kWidth, layer.reach(unit) - j);
      Scalar* const to = &gradient[layer.weight(unit, j)];
      const Scalar* const from = &sums(0, unit - units.first);
      const Index whole = std::max<Index>(count - count % kLanes, 0);
      simd::transform_first(whole, to, std::plus<>(), to, from);
      for (Index i = whole; i < count; ++i) to[i] += from[i];
    }
  }
  for (Index unit = units.first; unit < units.last; ++unit) {
    simd::Packet<Scalar> sum{};
    for (const Pass<Scalar>& pass : passes) {
      const Scalar* const adjoints = &pass.adjoints[units.layer + 1](0, unit);
      for (Index i = 0; i < kStripRows; i += kLanes) sum += simd::load(adjoints + i);
    }
    gradient[layer.bias(unit)] += simd::sum(sum);
  }
}

}  // namespace unnorm::detail
