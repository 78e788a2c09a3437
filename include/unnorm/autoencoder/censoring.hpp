// A VAE's Gaussian column is censored at a common least or greatest value (Tobin, 1958): that value
// has all the probability that lies beyond it.
#pragma once

#include <cmath>
#include <numbers>

#include "unnorm/autoencoder/coder.hpp"
#include "unnorm/core/vector_math.hpp"

namespace unnorm::detail {

/// The standard normal distribution at a packet of points t, in forms that cannot underflow.
struct NormalTail {
  using Packet = simd::Packet<float>;

  /// Mills' ratio comes from the fit to erfc of Press et al. (1992, 6.2), which has seven digits.
  explicit NormalTail(Packet t) {
    const Packet size = simd::min(simd::abs(t), simd::broadcast(1e15F));
    const Packet u = 1 / (1 + size * (std::numbers::sqrt2_v<float> / 4));
    Packet exponent{};
    for (const float c : {0.17087277F, -0.82215223F, 1.48851587F, -1.13520398F, 0.27886807F,
                          -0.18628806F, 0.09678418F, 0.37409196F, 1.00002368F, -1.26551223F})
      exponent = exponent * u + c;
    constexpr float kPeak = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
    const Packet ratio = u * simd::exp(exponent) / (2 * kPeak);
    const Packet density = kPeak * simd::exp(simd::max(-size * size / 2, simd::broadcast(-40.0F)));
    const Packet mass = 1 - density * ratio;
    log_mass = simd::log(t < 0 ? kPeak * ratio : mass) - (t < 0 ? size * size / 2 : Packet{});
    slope = t < 0 ? 1 / ratio : density / mass;
    excess = density * simd::max(1 - size * ratio, Packet{});
  }

  Packet log_mass;  ///< ln Φ(t).
  Packet slope;     ///< Its derivative.
  Packet excess;    ///< The mean of max(z − |t|, 0) over standard normal z.
};

/// Where a scaled column v is censored. A side without a bound is infinite.
struct Censoring {
  Censoring(const Coder& coder, Index j) {
    const auto inwards = [&](float bound, double side) {
      if (!is_finite(bound) || coder.steps[j] == 0) return bound;
      const double half_step = coder.steps[j] / (2 * coder.scale[j]);
      return static_cast<float>(Coder::squeeze(Coder::unsqueeze(bound) + side * half_step));
    };
    below = inwards(coder.lowest[j], 1);
    above = inwards(coder.highest[j], -1);
  }

  bool any() const { return is_finite(below) || is_finite(above); }

  float below;  ///< A draw up to this becomes the least value, by rounding if not by the bound.
  float above;  ///< The same for the greatest.
};

/// Replaces the means of column j's Gaussians by those of their draws, which keep within its
/// bounds.
UNNORM_LAZY void censored_means(const Coder& coder, Index j, StripColumn<float>& v) {
  using Packet = simd::Packet<float>;
  const float lowest = coder.lowest[j];
  const float highest = coder.highest[j];
  const float deviation = std::exp(coder.log_deviation(coder.parameters, j));
  const auto censor = [&](Packet mean) {
    Packet result = simd::min(simd::max(mean, simd::broadcast(lowest)), simd::broadcast(highest));
    const auto excess = [&](float bound) {
      return deviation * NormalTail((mean - bound) / deviation).excess;
    };
    if (is_finite(lowest)) result += excess(lowest);
    if (is_finite(highest)) result -= excess(highest);
    return result;
  };
  simd::transform_first(kStripRows, v.data(), censor, v.data());
}

}  // namespace unnorm::detail
