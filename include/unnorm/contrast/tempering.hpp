// Steps that follow a thin surface. A straight step that is long enough to show how the density
// changes along the surface almost never lands on it. A tempered transition (Neal, 1996) does:
// under a first fit φ₀, it walks through φ₀^β while β falls until the surface is thick, and rises
// again. Each Metropolis move has detailed balance, so ln q(way out) − ln q(way back) = Σ β Δ ln
// φ₀. The end is therefore a valid noise point for any θ, however wrong the first fit was.
#pragma once

#include "unnorm/contrast/perturber.hpp"
#include "unnorm/engine/guarded_model.hpp"

namespace unnorm::detail {

/// Moves each row of x by such a walk, and returns its log_noise. A step of size `shortest` suits
/// φ₀ itself, and so one of `shortest` / √β suits φ₀^β.
template <Real Scalar>
Column<double> tempered_transition(const Perturber& perturber, Probe<Scalar>& first_fit,
                                   double shortest, Block<double>& x, Random& random) {
  constexpr double kLongest = 0.7;  // of the data's spread
  // The walk lags behind β by a loss of about 15 ln²(range) / moves nats, which should stay near 1.
  const double range = std::log(kLongest / shortest);
  const Index moves = std::lround(15 * range * range);
  Column<double> height = first_fit(x);
  Column<double> log_noise = Column<double>::Zero();
  Column<double> chances;
  for (Index move = 0; move <= moves; ++move) {
    const double heat =
        range * (1 - std::abs(2.0 * static_cast<double>(move) / static_cast<double>(moves) - 1));
    const double beta = std::exp(-2 * heat);
    const double size = shortest * std::exp(heat);
    const Block<double> y = perturber.moved(x, perturber.draw_steps({size, size}, random));
    const Column<double> proposed = first_fit(y);
    random.fill_uniform(chances);
    const auto logarithm = [](auto u) { return simd::log(u); };
    simd::transform(chances.data(), logarithm, chances.data());
    for (Index i = 0; i < kBlockRows; ++i) {
      const double gain = beta * (proposed[i] - height[i]);
      if (!(gain > chances[i]) || !is_finite(gain)) continue;
      log_noise[i] += gain;
      height[i] = proposed[i];
      x.row(i) = y.row(i);
    }
  }
  return log_noise;
}

}  // namespace unnorm::detail
