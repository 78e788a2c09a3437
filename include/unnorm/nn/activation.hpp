// The nonlinearities of a layer, with their slopes.
#pragma once

#include <numbers>

#include "unnorm/nn/network.hpp"

namespace unnorm::detail {

/// Adds a unit's bias to its first `rows` sums, and applies the activation in place.
template <Real Scalar>
void activate(Activation activation, Scalar bias, Index rows, Scalar* values, Scalar* slopes) {
  using Packet = simd::Packet<Scalar>;
  const auto each = [&](const auto& function) {
    for (Index i = 0; i < rows; i += simd::kLanes<Scalar>) {
      Packet slope;
      simd::store(values + i, function(simd::load(values + i) + bias, slope));
      simd::store(slopes + i, slope);
    }
  };
  switch (activation) {
    case Activation::none:
      return simd::transform_first(
          rows, values, [&](Packet z) { return z + bias; }, values);
    case Activation::square:
      return each([](Packet z, Packet& slope) {
        slope = z + z;
        return z * z;
      });
    case Activation::relu:
      return each([](Packet z, Packet& slope) {
        slope = z > 0 ? simd::broadcast(Scalar(1)) : Packet{};
        return simd::max(z, Packet{});
      });
    case Activation::silu:
      return each([](Packet z, Packet& slope) {
        // Beyond this limit the sigmoid is 0 or 1 to rounding, and products with it could be
        // subnormal. Within it, exp needs none of its general guards.
        const Packet limit = simd::broadcast(by_precision<Scalar>(40, 20));
        const Packet x = simd::max(simd::min(-z, limit), -limit);
        const auto n = simd::nearest_whole(x * std::numbers::log2e_v<Scalar>);
        const Packet odds = exp_of_remainder(x, n.value) * simd::power_of_two(n);
        const Packet sigmoid = x < limit ? 1 / (1 + odds) : Packet{};
        slope = sigmoid + z * sigmoid * (1 - sigmoid);
        return z * sigmoid;
      });
  }
}

}  // namespace unnorm::detail
