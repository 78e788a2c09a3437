// Pseudo-likelihood for permutations, in which no variable can change alone.
#pragma once

#include <string>
#include <utility>

#include "unnorm/engine/sampler.hpp"

namespace unnorm::detail {

/// Exchanges two entries in each row of a block, by a rule that does not depend on the row, so that
/// the way back is as likely. By turns they are neighbours in place, neighbours in value, and any
/// two, since a model may see a row as an ordering or as ranks.
template <Real Scalar>
void swap_entries(Block<Scalar>& x, Index first_value, Index turn, Random& random) {
  const Index items = x.cols();
  if (items < 2) return;
  const Index a = turn / 3 % (items - 1);
  if (turn % 3 == 0) return x.col(a).swap(x.col(a + 1));
  if (turn % 3 == 1) {
    const auto exchange = [low = static_cast<Scalar>(first_value + a)](auto value) {
      return value == low ? value + 1 : value == low + 1 ? value - 1 : value;
    };
    for (Index j = 0; j < items; ++j) simd::transform(&x(0, j), exchange, &x(0, j));
    return;
  }
  for (Index i = 0; i < kBlockRows; ++i) std::swap(x(i, a), x(i, random.below(items)));
}

/// Pairs each row with such exchanges of it, for the pairwise logistic loss.
template <Real Scalar>
class SwapSampler final : public Sampler<Scalar> {
 public:
  SwapSampler(const Check& check, const Permutations& set, int threads)
      : check_(check), set_(set), threads_(threads) {}

  std::string name() const override { return "each row with two entries exchanged"; }

  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights, std::uint64_t seed,
                     Stage) override {
    const Index per_row = 3 * std::max<Index>(1, set_.dimension - 1);
    const auto fill = [&](const PairedBlock<Scalar>& block, int) {
      Random random(seed, "exchanges", block.index);
      for (Index k = 0; k < per_row; ++k) {
        swap_entries(block.noise[k] = block.rows, set_.first, k, random);
      }
    };
    return paired_batch<Scalar>(check_, rows, weights, per_row, rows.cols(), threads_, fill);
  }

 private:
  Check check_;
  Permutations set_;
  int threads_;
};

}  // namespace unnorm::detail
