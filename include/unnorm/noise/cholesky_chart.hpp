// The chart of the positive definite matrices: the Cholesky factor. See chart.hpp for what the
// members do.
#pragma once

#include <cmath>
#include <numbers>

#include "unnorm/core/random.hpp"
#include "unnorm/core/support.hpp"

namespace unnorm::detail {

/// X = RᵀR, where u holds the upper triangular R row by row, with logarithms on the diagonal. For p
/// rows, counted from 0, the volume is 2ᵖ ∏ₖ Rₖₖ^(p − k + 1) (Muirhead, 1982, theorem 2.1.9).
class CholeskyChart {
 public:
  explicit CholeskyChart(const PositiveDefinite& cone) : cone_(cone) {}

  Index dimension() const { return cone_.dimension; }

  template <Real S>
  void to_support(const Block<S>& u, Block<S>& x, Column<S>& log_volume) const {
    x.setZero(kBlockRows, dimension());
    log_volume.setConstant(static_cast<S>(cone_.order) * std::numbers::ln2_v<S>);
    for (Index k = 0; k < cone_.order; ++k) {
      const FactorRow<S> r(cone_, u, k);
      for (Index i = k; i < cone_.order; ++i) {
        for (Index j = i; j < cone_.order; ++j) add_product(entry(x, i, j), r[i], r[j]);
      }
      log_volume += power<S>(k) * u.col(cone_.variable(k, k)).array();
    }
  }

  template <Real S>
  void pull_back(const Block<S>& u, const Block<S>& /*x*/, const Block<S>& by_x,
                 Block<S>& by_u) const {
    by_u.setZero();
    for (Index k = 0; k < cone_.order; ++k) {
      const FactorRow<S> r(cone_, u, k);
      for (Index i = k; i < cone_.order; ++i) {
        for (Index j = i; j < cone_.order; ++j) {
          add_product(entry(by_u, k, i), entry(by_x, i, j), r[j]);
          add_product(entry(by_u, k, j), entry(by_x, i, j), r[i]);
        }
      }
      const auto by_log = [&](auto by_root, auto root) { return by_root * root + power<S>(k); };
      simd::transform(entry(by_u, k, k), by_log, entry(by_u, k, k), r[k]);
    }
  }

  /// The inverse of `to_support`. A pivot that is lost in the rounding of its diagonal entry is
  /// raised to that size, and the rest of its row of R is 0.
  UNNORM_LAZY void to_chart(const Block<double>& x, Block<double>& u) const {
    constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
    constexpr double kTiny = std::numeric_limits<double>::min();
    const auto scale = [](auto value, auto factor) { return value * factor; };
    const auto subtract = [](auto sum, auto a, auto b) { return sum - a * b; };
    double factors[kBlockRows];
    u = x;
    for (Index k = 0; k < cone_.order; ++k) {
      const double* diagonal = entry(x, k, k);
      double* pivots = entry(u, k, k);
      for (Index i = 0; i < kBlockRows; ++i) {
        const double least = diagonal[i] > 0 ? std::max(kEpsilon * diagonal[i], kTiny) : kEpsilon;
        factors[i] = pivots[i] > least ? 1 / std::sqrt(pivots[i]) : 0;
        pivots[i] = pivots[i] > least ? pivots[i] : least;
      }
      simd::transform(
          pivots, [](auto pivot) { return 0.5 * simd::log(pivot); }, pivots);
      for (Index j = k + 1; j < cone_.order; ++j) {
        simd::transform(entry(u, k, j), scale, entry(u, k, j), factors);
        for (Index i = k + 1; i <= j; ++i) {
          simd::transform(entry(u, i, j), subtract, entry(u, i, j), entry(u, k, i), entry(u, k, j));
        }
      }
    }
  }

  UNNORM_LAZY Eigen::MatrixXd from_support(const DataView& X, Random& /*random*/) const {
    Eigen::MatrixXd U(X.rows(), dimension());
    Block<double> x;
    Block<double> u;
    for (Index b = 0; b < X.blocks(); ++b) {
      X.load(b, x);
      to_chart(x, u);
      store_block(u, b, U);
    }
    return U;
  }

 private:
  /// Row k of R for each sample of a block.
  template <Real S>
  class FactorRow {
   public:
    FactorRow(const PositiveDefinite& cone, const Block<S>& u, Index k)
        : first_(u.col(cone.variable(k, k)).data()), k_(k) {
      simd::transform(
          diagonal_, [](auto log) { return simd::exp(log); }, first_);
    }

    /// Rₖⱼ, for j ≥ k.
    const S* operator[](Index j) const {
      return j == k_ ? diagonal_ : first_ + (j - k_) * kBlockRows;
    }

   private:
    const S* first_;
    Index k_;
    S diagonal_[kBlockRows];
  };

  /// The column of a block that holds entry (i, j).
  template <class Triangles>
  auto entry(Triangles& block, Index i, Index j) const -> decltype(block.data()) {
    return block.data() + cone_.variable(i, j) * kBlockRows;
  }

  template <Real S>
  static void add_product(S* sums, const S* a, const S* b) {
    simd::transform(
        sums, [](auto sum, auto p, auto q) { return sum + p * q; }, sums, a, b);
  }

  /// The power of Rₖₖ in the volume.
  template <Real S>
  S power(Index k) const {
    return static_cast<S>(cone_.order - k + 1);
  }

  PositiveDefinite cone_;
};

}  // namespace unnorm::detail
