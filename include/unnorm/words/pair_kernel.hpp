// The inner loop of skip-gram. A few pairs share their negatives, so that each row that is loaded
// serves several products (Ji et al., 2016).
#pragma once

#include <array>

#include "unnorm/core/logistic_loss.hpp"
#include "unnorm/core/products.hpp"

namespace unnorm::detail {

/// One step of gradient descent on −ln σ(u · v) − Σ ln σ(−u · n), for a group of pairs.
struct PairGroup {
  static constexpr int kPairs = 8;
  static constexpr int kNegatives = 5;
  static constexpr int kTerms = kPairs * (1 + kNegatives);

  std::array<float*, kPairs> inputs;         ///< u.
  std::array<float*, kPairs> outputs;        ///< v.
  std::array<float*, kNegatives> negatives;  ///< n.
  /// For each pair, its own term and then its negatives': −∞ if the term is absent, and else 0.
  std::array<float, kTerms> absent;

  /// Returns the loss before the step. Rows have `width` entries, in whole packets.
  double step(Index width, float rate) const {
    alignas(64) float terms[kTerms + kLanes];
    score(width, terms);
    static constexpr auto kSigns = [] {
      std::array<float, kTerms> signs{};
      for (int t = 0; t < kTerms; ++t) signs[t] = t % (1 + kNegatives) == 0 ? -1 : 1;
      return signs;
    }();
    const auto signed_logit = [](Floats z, Floats sign, Floats gap) { return z * sign + gap; };
    simd::transform_first(kTerms, terms, signed_logit, terms, kSigns.data(), absent.data());
    const double loss = logistic_loss<float, kTerms>(terms, 1, 0, terms, [](Index) {});
    const auto scaled = [rate](Floats slope, Floats sign) { return -rate * sign * slope; };
    simd::transform_first(kTerms, terms, scaled, terms, kSigns.data());
    update(width, terms);
    return loss;
  }

 private:
  using Floats = simd::Packet<float>;
  static constexpr Index kLanes = simd::kLanes<float>;
  static constexpr int kTile =
      simd::kRegisters == 32 ? 4 : 2;  // pairs whose sums fit the registers

  [[gnu::always_inline]] void score(Index width, float* terms) const {
    for (int first = 0; first < kPairs; first += kTile) {
      Floats sums[kTile * (1 + kNegatives)] = {};
      Index j = 0;
      do {
        Floats u[kTile];
#pragma GCC unroll 4
        for (int i = 0; i < kTile; ++i) {
          u[i] = simd::load_once(inputs[first + i] + j);
          sums[i * (1 + kNegatives)] += u[i] * simd::load(outputs[first + i] + j);
        }
#pragma GCC unroll 8
        for (int k = 0; k < kNegatives; ++k) {
          const Floats n = simd::load_once(negatives[k] + j);
#pragma GCC unroll 4
          for (int i = 0; i < kTile; ++i) sums[i * (1 + kNegatives) + 1 + k] += u[i] * n;
        }
      } while ((j += kLanes) < width);
      sum_each(sums, terms + first * (1 + kNegatives));
    }
  }

  /// A row may occur more than once in a group, so each change is added to what is in memory.
  [[gnu::always_inline]] void update(Index width, const float* steps) const {
    for (Index j = 0; j < width; j += kLanes) {
      Floats n[kNegatives];
      Floats moves[kNegatives] = {};
#pragma GCC unroll 8
      for (int k = 0; k < kNegatives; ++k) n[k] = simd::load(negatives[k] + j);
#pragma GCC unroll 8
      for (int i = 0; i < kPairs; ++i) {
        const float* own = steps + i * (1 + kNegatives);
        const Floats u = simd::load_once(inputs[i] + j);
        const Floats v = simd::load_once(outputs[i] + j);
        Floats moved = u + own[0] * v;
#pragma GCC unroll 8
        for (int k = 0; k < kNegatives; ++k) {
          moved += own[1 + k] * n[k];
          moves[k] += own[1 + k] * u;
        }
        simd::store(outputs[i] + j, v + own[0] * u);
        simd::store(inputs[i] + j, moved);
      }
#pragma GCC unroll 8
      for (int k = 0; k < kNegatives; ++k) {
        simd::store(negatives[k] + j, simd::load(negatives[k] + j) + moves[k]);
      }
    }
  }
};

}  // namespace unnorm::detail
