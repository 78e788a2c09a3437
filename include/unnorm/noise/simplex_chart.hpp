// The chart of a simplex: stick-breaking. See chart.hpp for what the members do.
#pragma once

#include <cmath>

#include "unnorm/core/random.hpp"
#include "unnorm/core/support.hpp"

namespace unnorm::detail {

/// Part k takes the share sigmoid(uₖ − ln m) of what the earlier parts leave, where m parts come
/// after it. So u = 0 is the middle, and under a Dirichlet distribution the uₖ are independent. The
/// volume is the product of all parts. Nothing is subtracted from 1, so tiny parts keep their
/// digits.
class SimplexChart {
 public:
  explicit SimplexChart(const Simplex& simplex) : last_(simplex.dimension - 1) {}

  Index dimension() const { return last_; }

  template <Real S>
  void to_support(const Block<S>& u, Block<S>& x, Column<S>& log_volume) const {
    x.resize(Eigen::NoChange, last_ + 1);
    x.col(last_).setOnes();  // what is left of the stick
    log_volume.setZero();
    for (Index k = 0; k < last_; ++k) {
      const auto later = static_cast<S>(last_ - k);
      const S centre = std::log(later);
      for (Index i = 0; i < kBlockRows; i += simd::kLanes<S>) {
        const auto logit = simd::load(u.col(k).data() + i) - centre;
        const auto e = simd::exp_minus_abs(logit);
        const auto rest = simd::load(&x(i, last_));
        simd::store(&x(i, k), rest * simd::sigmoid(logit, e));
        simd::store(&x(i, last_), rest * simd::sigmoid(-logit, e));
        // −ln share − m ln(1 − share), as two softplus functions with one logarithm.
        const auto loss = simd::max(-logit, later * logit) + (later + 1) * simd::log1p(e);
        simd::store(&log_volume[i], simd::load(&log_volume[i]) - loss);
      }
    }
  }

  template <Real S>
  void pull_back(const Block<S>& u, const Block<S>& x, const Block<S>& by_x, Block<S>& by_u) const {
    // The derivative by ln xₖ is xₖ by_xₖ + 1. This is its sum over the later parts.
    Column<S> by_later = x.col(last_).array() * by_x.col(last_).array() + 1;
    for (Index k = last_ - 1; k >= 0; --k) {
      const S centre = std::log(static_cast<S>(last_ - k));
      for (Index i = 0; i < kBlockRows; i += simd::kLanes<S>) {
        const auto logit = simd::load(u.col(k).data() + i) - centre;
        const auto e = simd::exp_minus_abs(logit);
        const auto own = simd::load(x.col(k).data() + i) * simd::load(by_x.col(k).data() + i) + 1;
        const auto later = simd::load(&by_later[i]);
        simd::store(&by_u(i, k), own * simd::sigmoid(-logit, e) - later * simd::sigmoid(logit, e));
        simd::store(&by_later[i], later + own);
      }
    }
  }

  /// What a part of 0 stands for in these rows: half the least positive part, which is about where
  /// they were rounded to 0.
  static double stand_in_for_zero(const DataView& X) {
    double least = 1;
    for (Index j = 0; j < X.cols(); ++j) {
      for (Index i = 0; i < X.rows(); ++i) least = X(i, j) > 0 ? std::min(least, X(i, j)) : least;
    }
    return std::max(least / 2, std::numeric_limits<double>::min());
  }

  /// The inverse of `to_support`, with parts of 0 taken as `zero`. The sum need not be 1.
  UNNORM_LAZY void to_chart(const Block<double>& x, double zero, Block<double>& u) const {
    u.resize(Eigen::NoChange, last_);
    const auto positive = [&](auto part) { return part > 0 ? part : simd::broadcast(zero); };
    double rest[kBlockRows];
    simd::transform(rest, positive, x.col(last_).data());
    for (Index k = last_ - 1; k >= 0; --k) {
      const double centre = std::log(static_cast<double>(last_ - k));
      const auto logit = [&](auto part, auto later) {
        return simd::log(positive(part)) - simd::log(later) + centre;
      };
      const auto add = [&](auto part, auto later) { return positive(part) + later; };
      simd::transform(&u(0, k), logit, x.col(k).data(), rest);
      simd::transform(rest, add, x.col(k).data(), rest);
    }
  }

  UNNORM_LAZY Eigen::MatrixXd from_support(const DataView& X, Random& /*random*/) const {
    const double zero = stand_in_for_zero(X);
    Eigen::MatrixXd U(X.rows(), dimension());
    Block<double> x;
    Block<double> u;
    for (Index b = 0; b < X.blocks(); ++b) {
      X.load(b, x);
      to_chart(x, zero, u);
      store_block(u, b, U);
    }
    return U;
  }

 private:
  Index last_;  // the position of the last part
};

}  // namespace unnorm::detail
