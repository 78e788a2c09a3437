// ln Σ exp without overflow, for mixtures, softmax and importance sampling.
#pragma once

#include <cmath>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/vector_math.hpp"

namespace unnorm {

/// ln Σ exp(x) over all entries. It is −∞ if there are none or all are −∞, and NaN if any is.
inline double log_sum_exp(const DataView& x) {
  double largest = -kInfinity<>;
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; i < x.rows(); ++i) {
      if (detail::is_nan(x(i, j))) return x(i, j);
      largest = std::max(largest, x(i, j));
    }
  }
  if (!detail::is_finite(largest)) return largest;
  double sum = 0;
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; i < x.rows(); ++i) sum += std::exp(x(i, j) - largest);
  }
  return largest + std::log(sum);
}

/// For the first `rows` samples of a block, sets log_sum = ln Σₖ exp(termsₖ), and replaces the
/// terms by their shares exp(termsₖ − log_sum). A row that is all −∞ gets −∞, and shares of 0.
template <Real Scalar>
void softmax(Block<Scalar>& terms, Column<Scalar>& log_sum, Index rows = kBlockRows) {
  using Packet = simd::Packet<Scalar>;
  for (Index i = 0; i < rows; i += simd::kLanes<Scalar>) {
    Packet largest = simd::broadcast(std::numeric_limits<Scalar>::lowest());
    for (Index k = 0; k < terms.cols(); ++k) largest = simd::max(largest, simd::load(&terms(i, k)));
    Packet sum{};
    for (Index k = 0; k < terms.cols(); ++k) {
      const Packet share = simd::exp_minus_abs(simd::load(&terms(i, k)) - largest);
      simd::store(&terms(i, k), share);
      sum += share;
    }
    simd::store(&log_sum[i], largest + simd::log(sum));
    const Packet scale = sum == 0 ? sum : 1 / sum;
    for (Index k = 0; k < terms.cols(); ++k) {
      simd::store(&terms(i, k), simd::load(&terms(i, k)) * scale);
    }
  }
}

}  // namespace unnorm
