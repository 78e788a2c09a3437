// Moves of one variable at a time. They need only the terms of ln φ that involve it.
#pragma once

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/mcmc/chains.hpp"

namespace unnorm::detail {

/// The chains must outlive them.
template <Real Scalar>
class SiteMoves {
 public:
  explicit SiteMoves(Chains<Scalar>& chains) : chains_(chains), x_(chains.position.x) {}

  /// Moves variable j. One with a few values is drawn anew. Any other tries a uniform step of up to
  /// `step` either way, and then a draw from its marginal, which may cross to another mode. Returns
  /// the share of the steps that were taken.
  double move(Index j, Powers<Scalar> powers, double step) {
    const Marginal& marginal = chains_.target.marginals[j];
    if (marginal.is_listed()) {
      marginal.list_from(&x_(0, j), values_);
      conditionals_.evaluate(chains_.target.model, chains_.target.theta, x_, j, values_, heights_);
      values_.cols() == 2 ? flip(j, powers) : draw_among(j, powers);
      return 0;
    }
    propose(j, Column<Scalar>::Constant(static_cast<Scalar>(step)), 2);
    try_proposal(j, 1, powers.of_model, powers.of_marginals);
    const double taken = taken_.mean();
    // The density of the draw divides that of the target.
    try_proposal(j, 2, powers.of_model, powers.of_marginals - 1);
    return taken;
  }

  /// A step of each chain's own length under φ itself, which then doubles if the step was taken and
  /// else shrinks. That soon leads from anywhere to a mode, but keeps no distribution.
  void climb(Index j, Scalar* steps) {
    Eigen::Map<Column<Scalar>> lengths(steps);
    propose(j, lengths, 1);
    try_proposal(j, 1, 1, 0);
    lengths *= Scalar(0.6) + Scalar(1.4) * taken_;
    const Marginal& marginal = chains_.target.marginals[j];
    if (marginal.is_angle()) lengths = lengths.min(static_cast<Scalar>(2 * marginal.scale()));
  }

 private:
  using P = simd::Packet<Scalar>;

  /// Metropolis' rule would flip every spin in each sweep at β = 0, and so never mix. The rule here
  /// keeps a fifth of those, and where flips are rare takes nearly as many as Metropolis'.
  void flip(Index j, Powers<Scalar> powers) {
    chains_.uniform.fill(chances_);
    const auto step = [beta = powers.of_model](P own, P other, P from, P to, P chance) {
      const P gain = beta * (to - from);
      const P e = simd::exp_minus_abs(gain);
      return chance * (1 + e / 4) < (gain < 0 ? e : simd::broadcast(Scalar(1))) ? other : own;
    };
    simd::transform(&x_(0, j), step, &values_(0, 0), &values_(0, 1), &heights_(0, 0),
                    &heights_(0, 1), chances_.data());
  }

  /// Gibbs sampling.
  void draw_among(Index j, Powers<Scalar> powers) {
    heights_ *= powers.of_model;
    softmax(heights_, chances_);
    chains_.uniform.fill(chances_);
    const auto pick = [](P left, P share, P value, P kept) {
      return left > 0 && share > 0 ? value : kept;
    };
    for (Index k = 1; k < values_.cols(); ++k) {
      chances_ -= heights_.col(k - 1).array();
      simd::transform(&x_(0, j), pick, chances_.data(), &heights_(0, k), &values_(0, k), &x_(0, j));
    }
  }

  /// Evaluates, in columns from 0, the present value, a step from it and, if the count of proposals
  /// is 2, a draw from the marginal.
  void propose(Index j, const Column<Scalar>& lengths, Index count) {
    const Marginal& marginal = chains_.target.marginals[j];
    for (Block<Scalar>* block : {&free_, &values_, &of_marginal_, &log_slopes_}) {
      block->resize(Eigen::NoChange, 1 + count);
    }
    free_.col(0) = chains_.position.u().col(j);
    chains_.uniform.fill(chances_);
    const auto step = [&](P u, P length, P share) {
      return marginal.wrapped(u + length * (2 * share - 1));
    };
    simd::transform(&free_(0, 1), step, &free_(0, 0), lengths.data(), chances_.data());
    if (count == 2) {
      chains_.uniform.fill(chances_);
      marginal.quantiles(chances_, &free_(0, 2));
    }
    for (Index k = 0; k <= count; ++k) {
      if (marginal.is_warped())
        marginal.to_values(&free_(0, k), &values_(0, k), &log_slopes_(0, k));
      simd::transform(
          &of_marginal_(0, k), [&](P u) { return marginal.log_density(u); }, &free_(0, k));
    }
    conditionals_.evaluate(chains_.target.model, chains_.target.theta, x_, j,
                           marginal.is_warped() ? values_ : free_, heights_);
    if (marginal.is_warped()) heights_ += log_slopes_;
  }

  /// Moves to proposal k by Metropolis' rule, with these powers, and keeps column 0 up to date.
  void try_proposal(Index j, Index k, Scalar of_model, Scalar of_marginal) {
    const Block<Scalar>& values = chains_.target.marginals[j].is_warped() ? values_ : free_;
    // Plain pointers stay in registers, where those of a matrix would be read after each store.
    Scalar* const present[] = {&heights_(0, 0), &of_marginal_(0, 0), &chains_.position.u()(0, j),
                               &x_(0, j)};
    const Scalar* const proposed[] = {&heights_(0, k), &of_marginal_(0, k), &free_(0, k),
                                      &values(0, k)};
    chains_.uniform.fill(chances_);
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
      const P gain = of_model * (simd::load(proposed[0] + i) - simd::load(present[0] + i)) +
                     of_marginal * (simd::load(proposed[1] + i) - simd::load(present[1] + i));
      const auto taken = is_accepted(gain, simd::load(&chances_[i]));
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) {
        simd::store(present[c] + i,
                    taken ? simd::load(proposed[c] + i) : simd::load(present[c] + i));
      }
      simd::store(&taken_[i], taken ? simd::broadcast(Scalar(1)) : P{});
    }
  }

  Column<Scalar> chances_;
  Column<Scalar> taken_;
  Chains<Scalar>& chains_;
  Block<Scalar>& x_;
  Block<Scalar> values_;
  Block<Scalar> heights_;
  Block<Scalar> free_;
  Block<Scalar> of_marginal_;
  Block<Scalar> log_slopes_;
  Conditionals<Scalar> conditionals_;
};

}  // namespace unnorm::detail
