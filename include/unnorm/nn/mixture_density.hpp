// A network's outputs as a mixture of Gaussians over one variable (Bishop, 1994).
#pragma once

#include <cmath>
#include <numbers>

#include "unnorm/nn/network.hpp"

namespace unnorm::detail {

/// K components from 3 K columns of a strip: for each its log-odds, its mean, and ln(1 / σ).
/// One more, which is faint and wide, is fixed. It keeps the distribution function from being flat
/// to rounding between the others, where it could not be inverted.
template <Real Scalar>
class MixtureDensity {
 public:
  static constexpr Index kMostComponents = 64;
  static constexpr double kWideShare = 1e-4;
  static constexpr double kWideDeviation = 4;

  /// One Gaussian of the mixture.
  struct Component {
    double log_odds;
    double mean;
    double deviation;
  };

  MixtureDensity(const Scalar* outputs, Index components)
      : outputs_(outputs), components_(components) {}

  /// Component k of row i, without the wide one.
  Component component(Index i, Index k) const {
    const Scalar* const at = outputs_ + 3 * k * kStripRows + i;
    return {at[0], at[kStripRows],
            std::exp(-std::clamp<double>(at[2 * kStripRows], kLeastSharpness, kMostSharpness))};
  }

  /// Adds ln p(u) of the first `rows` rows to `sums`. With weights, it sets the columns at
  /// `adjoints` to the gradient of −Σ weight · ln p by the outputs.
  void add_log_density(const Scalar* u, Index rows, Scalar* sums, const Scalar* weights = nullptr,
                       Scalar* adjoints = nullptr) const {
    const auto log_wide = static_cast<Scalar>(std::log(kWideShare / kWideDeviation));
    const auto log_rest = static_cast<Scalar>(std::log1p(-kWideShare));
    const auto log_root = static_cast<Scalar>(std::log(2 * std::numbers::pi) / 2);
    for (Index i = 0; i < rows; i += simd::kLanes<Scalar>) {
      Packet priors[kMostComponents], terms[kMostComponents];
      Packet scores[kMostComponents], precisions[kMostComponents];
      const Packet value = simd::load(u + i);
      const Packet log_odds_sum = softmax_of_odds(i, priors);
      const Packet wide =
          log_wide - value * value * Scalar(0.5 / (kWideDeviation * kWideDeviation));
      Packet top = wide;
      for (Index k = 0; k < components_; ++k) {
        const Packet sharpness = sharpness_of(i, k);
        precisions[k] = simd::exp(sharpness);
        scores[k] = (value - output(i, k, 1)) * precisions[k];
        terms[k] = output(i, k, 0) - log_odds_sum + log_rest + sharpness -
                   Scalar(0.5) * scores[k] * scores[k];
        top = simd::max(top, terms[k]);
      }
      Packet learnt{};
      for (Index k = 0; k < components_; ++k)
        learnt += terms[k] = simd::exp_minus_abs(terms[k] - top);
      const Packet total = learnt + simd::exp_minus_abs(wide - top);
      simd::store(sums + i, simd::load(sums + i) + top + simd::log(total) - log_root);
      if (weights == nullptr) continue;
      const Packet scale = simd::load(weights + i) / total;
      for (Index k = 0; k < components_; ++k) {
        Scalar* const to = adjoints + 3 * k * kStripRows + i;
        const Packet share = above_rounding(terms[k] * scale);
        const Packet by_sharpness = share * (scores[k] * scores[k] - 1);
        // At a limit, only a step back inside has any effect.
        const Packet excess = output(i, k, 2) - sharpness_of(i, k);
        simd::store(to, above_rounding(priors[k] * above_rounding(learnt * scale)) - share);
        simd::store(to + kStripRows, -share * scores[k] * precisions[k]);
        simd::store(to + 2 * kStripRows, excess * by_sharpness < 0 ? Packet{} : by_sharpness);
      }
    }
  }

  /// Sets u to a draw for each row.
  void draw(Random& random, Scalar* u) const {
    Eigen::Array<Scalar, kStripRows, 2> chances;
    StripColumn<Scalar> normals;
    random.fill_uniform(chances);
    random.fill_normal(normals);
    for (Index i = 0; i < kStripRows; i += simd::kLanes<Scalar>) {
      Packet priors[kMostComponents];
      softmax_of_odds(i, priors);
      Packet left = simd::load(&chances(i, 0));
      Packet mean{}, sharpness{};
      for (Index k = 0; k < components_; left -= priors[k++]) {
        mean = left > 0 ? output(i, k, 1) : mean;
        sharpness = left > 0 ? sharpness_of(i, k) : sharpness;
      }
      const Packet normal = simd::load(&normals[i]);
      simd::store(u + i, simd::load(&chances(i, 1)) < Scalar(kWideShare)
                             ? normal * Scalar(kWideDeviation)
                             : mean + normal * simd::exp(-sharpness));
    }
  }

 private:
  using Packet = simd::Packet<Scalar>;

  /// The limits of ln(1 / σ). A narrower Gaussian would lie between the floats.
  static constexpr double kLeastSharpness = -3;
  static constexpr double kMostSharpness = 10;

  /// Drops what is too small to matter, before products make it subnormal.
  static Packet above_rounding(Packet x) { return x > Scalar(1e-15) ? x : Packet{}; }

  Packet output(Index i, Index k, Index which) const {
    return simd::load(outputs_ + (3 * k + which) * kStripRows + i);
  }

  Packet sharpness_of(Index i, Index k) const {
    return simd::min(simd::max(output(i, k, 2), simd::broadcast(Scalar(kLeastSharpness))),
                     simd::broadcast(Scalar(kMostSharpness)));
  }

  /// Sets the components' probabilities, and returns ln of the sum of their odds.
  Packet softmax_of_odds(Index i, Packet* priors) const {
    Packet top = output(i, 0, 0);
    for (Index k = 1; k < components_; ++k) top = simd::max(top, output(i, k, 0));
    Packet sum{};
    for (Index k = 0; k < components_; ++k)
      sum += priors[k] = simd::exp_minus_abs(output(i, k, 0) - top);
    const Packet scale = 1 / sum;
    for (Index k = 0; k < components_; ++k) priors[k] *= scale;
    return top + simd::log(sum);
  }

  const Scalar* outputs_;
  Index components_;
};

}  // namespace unnorm::detail
