// Noise that is uniform on the permutations.
#pragma once

#include <cmath>
#include <string>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// The uniform distribution on the orders of the integers first, …, first + items − 1.
template <Real S = double>
class PermutationNoise {
 public:
  using Scalar = S;

  /// Of this many items, which are numbered from `first`.
  explicit PermutationNoise(Index items, Index first = 0) : orders_(items, first) {
    for (Index k = 2; k <= items; ++k) log_count_ += std::log(static_cast<double>(k));
  }

  /// The number of variables.
  Index dimension() const { return orders_.dimension; }
  /// The permutations.
  Support support() const { return orders_; }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "uniform on permutations"; }

  /// −ln items! at a permutation, and −∞ elsewhere.
  void log_density(const Block<S>& x, Column<S>& out) const {
    out.setConstant(static_cast<S>(-log_count_));
    detail::mask_outside(support(), x, out);
  }

  /// Fills a block with samples, by the Fisher–Yates shuffle.
  void sample(Random& random, Block<S>& out) const {
    for (Index j = 0; j < dimension(); ++j) {
      out.col(j).setConstant(static_cast<S>(orders_.first + j));
      for (Index i = 0; i < kBlockRows; ++i) std::swap(out(i, j), out(i, random.below(j + 1)));
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  Permutations orders_;
  double log_count_ = 0;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, PermutationNoise)

}  // namespace unnorm
