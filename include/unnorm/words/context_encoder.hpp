// The vector h of a context. It is log-bilinear (Mnih and Teh, 2012), with gates that let a word
// change what the words beyond it mean. On one side, from the farthest word to the nearest,
//
//   s ← place ⊙ content(w) + gate(w) ⊙ s,
//
// and with two sides h = left + right + cross ⊙ left ⊙ right. No matrix enters, so a token costs a
// few operations for each coordinate.
#pragma once

#include "unnorm/words/language_weights.hpp"

namespace unnorm::detail {

/// The encoder of one context at a time, which keeps what its gradient needs.
class ContextEncoder {
 public:
  UNNORM_LAZY explicit ContextEncoder(const LanguageWeights& weights)
      : weights_(weights), states_(weights.reach() + 2, weights.dimension) {}

  /// Sets h for a context. The place p counts only in the coordinates that kept[p] has, and in
  /// proportion to them.
  void encode(const int* context, const float* const* kept, float* h) {
    const float* left = encode_side(0, context, kept);
    const float* right = encode_side(1, context, kept);
    const auto join = [](Floats a, Floats b, Floats cross) { return a + b + cross * a * b; };
    simd::transform_first(width(), h, join, left, right, cross());
  }

  /// Adds the gradient for the context that was last encoded, given that by h. by_row(r) is where
  /// the gradient of row r goes.
  template <class ByRow>
  void add_gradient(const int* context, const float* const* kept, const float* by_h,
                    const ByRow& by_row) {
    float* adjoint = states_[weights_.reach() + 1];
    if (weights_.fills_gaps()) {
      float* out = by_row(weights_.place_row(weights_.reach()));
      const auto add = [](Floats sum, Floats by, Floats a, Floats b) { return sum + by * a * b; };
      simd::transform_first(width(), out, add, out, by_h, state(0, 0), state(1, first(1)));
    }
    for (Index side = 0; side < weights_.sides(); ++side) {
      const auto pull = [](Floats by, Floats cross, Floats other) {
        return by + by * cross * other;
      };
      simd::transform_first(width(), adjoint, pull, by_h, cross(),
                            state(1 - side, first(1 - side)));
      for (Index p = first(side); p < last(side); ++p) {
        const Rows rows = rows_at(side, p, context[p]);
        float* by_place = by_row(weights_.place_row(p));
        float* by_content = by_row(weights_.content_row(context[p], side));
        float* by_gate = by_row(weights_.gate_row(context[p], side));
        const float* beyond = state(side, p + 1);
        for (Index j = 0; j < width(); j += kLanes) {
          const auto add = [j](float* sum, Floats more) {
            simd::store(sum + j, simd::load(sum + j) + more);
          };
          const Floats by = simd::load(adjoint + j);
          const Floats by_kept = by * simd::load(kept[p] + j);
          const Floats raw = simd::load(rows.gate + j);
          const Floats shrink = 1 / (1 + simd::abs(raw));
          add(by_place, by_kept * simd::load(rows.content + j));
          add(by_content, by_kept * simd::load(rows.place + j));
          add(by_gate, by * simd::load(beyond + j) * shrink * shrink);
          simd::store(adjoint + j, by * (1 + raw * shrink));
        }
      }
    }
  }

 private:
  using Floats = simd::Packet<float>;
  static constexpr Index kLanes = simd::kLanes<float>;

  struct Rows {
    const float* place;
    const float* content;
    const float* gate;
  };

  Index width() const { return weights_.table.width(); }
  Index first(Index side) const { return side == 0 ? 0 : weights_.before; }
  Index last(Index side) const { return side == 0 ? weights_.before : weights_.reach(); }
  const float* cross() const { return weights_.table[weights_.place_row(weights_.reach())]; }

  /// s once the place p has been taken in, which is 0 beyond the side.
  const float* state(Index side, Index p) const {
    return states_[p < last(side) ? p : weights_.reach()];
  }

  Rows rows_at(Index side, Index p, int word) const {
    const RowTable& table = weights_.table;
    return {table[weights_.place_row(p)], table[weights_.content_row(word, side)],
            table[weights_.gate_row(word, side)]};
  }

  /// A gate is 1 + r / (1 + |r|) for the parameter r, and so lies between 0 and 2.
  const float* encode_side(Index side, const int* context, const float* const* kept) {
    const auto step = [](Floats place, Floats content, Floats share, Floats raw, Floats beyond) {
      return place * content * share + (1 + raw / (1 + simd::abs(raw))) * beyond;
    };
    for (Index p = last(side) - 1; p >= first(side); --p) {
      const Rows rows = rows_at(side, p, context[p]);
      simd::transform_first(width(), states_[p], step, rows.place, rows.content, kept[p], rows.gate,
                            state(side, p + 1));
    }
    return state(side, first(side));
  }

  const LanguageWeights& weights_;
  RowTable states_;  // of each place, then zeros, then the adjoint
};

}  // namespace unnorm::detail
