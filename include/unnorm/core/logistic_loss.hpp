// The logistic loss of a block, which NCE, its relatives and logistic regression all minimise.
#pragma once

#include "unnorm/core/vector_math.hpp"

namespace unnorm::detail {

/// Returns Σᵢ softplus(sign · (zᵢ − shift)) over `Count` values, and sets `slope`, which may be
/// z, to its derivatives. The argument is the logit of the wrong class: −∞ gives loss and slope
/// exactly 0, which is how absent points are left out. NaN gives a loss of NaN.
///
/// The loop reads little memory, so it calls prefetch(row) for each packet of rows, which lets the
/// caller fetch the next block meanwhile.
template <Real Scalar, Index Count = kBlockRows, class Prefetch>
double logistic_loss(const Scalar* z, Scalar sign, Scalar shift, Scalar* slope,
                     const Prefetch& prefetch) {
  using Packet = simd::Packet<Scalar>;
  // softplus(z) = max(z, 0) + ln(1 + e) with e = exp(−|z|). Each lane takes one logarithm for all
  // its samples, of Π(1 + e). Carrying that product less one keeps its digits when every e is tiny.
  Packet linear{};
  Packet product_less_one{};
#pragma GCC unroll 2
  for (Index i = 0; i < Count; i += simd::kLanes<Scalar>) {
    prefetch(i);
    const Packet logit = sign * simd::load(&z[i]) - sign * shift;
    const Packet e = simd::exp_minus_abs(logit);
    linear += simd::max(logit, Packet{});
    product_less_one = product_less_one * (e + 1) + e;
    simd::store(&slope[i], sign * simd::sigmoid(logit, e));
  }
  return simd::sum(linear + simd::log1p(product_less_one));
}

/// Returns Σᵢ softplus(zᵢ), and sets slope = sigmoid(z).
template <Real Scalar>
double logistic_loss(const Column<Scalar>& z, Column<Scalar>& slope) {
  return logistic_loss<Scalar>(z.data(), 1, 0, slope.data(), [](Index) {});
}

/// Returns Σᵢ wᵢ softplus(zᵢ), and sets slope = w · sigmoid(z). A row of weight 0 is absent,
/// whatever its z.
template <Real Scalar>
double logistic_loss(const Column<Scalar>& z, const Column<Scalar>& weights,
                     Column<Scalar>& slope) {
  using Packet = simd::Packet<Scalar>;
  Packet loss{};
  for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
    const Packet weight = simd::load(&weights[i]);
    const Packet logit = weight > 0 ? simd::load(&z[i]) : Packet{};
    const Packet e = simd::exp_minus_abs(logit);
    loss += weight * simd::softplus(logit, e);
    simd::store(&slope[i], weight * simd::sigmoid(logit, e));
  }
  return simd::sum(loss);
}

}  // namespace unnorm::detail
