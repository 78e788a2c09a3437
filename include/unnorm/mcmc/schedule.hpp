// The way from the marginals to the model. One island finds it, choosing each β by its weights and
// tuning the moves there. Estimates come only from fresh islands on that fixed way, since points
// that choose their own steps give a ln Z that is too low.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/mcmc/tuner.hpp"

namespace unnorm::detail {

template <Real Scalar>
class AnnealingSchedule {
 public:
  /// The most rounds that a run may take.
  static constexpr double kMostRounds = 50'000;

  AnnealingSchedule(const Check& check, const Target<Scalar>& target, std::uint64_t seed) {
    constexpr Index kMostKnots = 3000;
    Chains<Scalar> chains(target, Random(seed, "schedule"));
    start(check, chains);
    Tuner<Scalar> tuner(chains);
    for (double beta = 0; beta < 1;) {
      // A way back needs a knot before the model, even if the model seems to be the marginals.
      const auto [change, spread] = next_step(chains.log_ratios(), beta == 0 ? 0.5 : 1 - beta);
      chains.reweight(change);
      if (!chains.is_alive() || std::ssize(knots_) == kMostKnots) {
        check.fail(Cause::not_mixed, "annealing got no further than β = ", beta,
                   ": φ has a pole, or is too narrow for the digits of its variables");
      }
      chains.resample();
      beta = change == 1 - beta ? 1 : beta + change;
      const Tuning<Scalar>& tuning = tuner.tune(beta);
      knots_.push_back({beta, spread * std::sqrt(tuning.correlation_time), tuning});
      length_ += knots_.back().length;
    }
    end_ = chains.position.x;
  }

  /// Where that island ended.
  const Block<Scalar>& end() const { return end_; }
  const Tuning<Scalar>& last_tuning() const { return knots_.back().tuning; }

  /// About how many rounds a run takes, and a way to make runs slower by a factor.
  double rounds() const { return std::max(length_ * pace(), static_cast<double>(knots_.size())); }
  void slow_down(double factor) { slowness_ *= factor; }

  /// Anneals an island from its start to the model. Returns its ln mean weight at the first knot.
  double run(Chains<Scalar>& chains) const {
    if (!chains.start(tries_)) return -kInfinity<>;
    Moves<Scalar> moves(chains);
    pass(chains, moves, 0, 0, knots_[0].beta);
    const double at_first = chains.log_mean_weight();
    for (Index k = 1; k < std::ssize(knots_); ++k) {
      pass(chains, moves, k, knots_[k - 1].beta, knots_[k].beta);
    }
    if (!chains.is_alive()) return at_first;
    chains.resample();
    // These rounds part the copies that resampling made.
    for (double round = 0; round < last_tuning().correlation_time * slowness_; ++round) {
      moves.round(1, last_tuning());
    }
    return at_first;
  }

  /// Anneals an island from the model back to the first knot.
  void run_back(Chains<Scalar>& chains) const {
    Moves<Scalar> moves(chains);
    for (Index k = std::ssize(knots_) - 1; k > 0; --k) {
      pass(chains, moves, k, knots_[k].beta, knots_[k - 1].beta);
    }
  }

 private:
  struct Knot {
    double beta;
    double length;  ///< The deviation of the log-weights on the way here, times √correlation time.
    Tuning<Scalar> tuning;
  };

  /// Finds how many tries a chain needs to start where φ is positive.
  void start(const Check& check, Chains<Scalar>& chains) {
    constexpr Index kMostTries = 1 << 12;
    for (; tries_ <= kMostTries; tries_ *= 4) {
      if (chains.start(tries_) && std::exp(chains.log_mean_weight()) * tries_ >= 0.5) return;
    }
    check.fail(Cause::no_start, "φ is 0 at almost every point of independent variables; declare ",
               "the set that the model lives on with with_support, such as a Simplex, ",
               "PositiveDefinite or Permutations");
  }

  /// The change of β, up to `most`, that leaves 60% of the chains effective, and the deviation of
  /// Gaussian log-weights that would leave as many.
  static std::pair<double, double> next_step(const Column<double>& log_ratios, double most) {
    constexpr double kShare = 0.6;
    const auto share_after = [&](double change) {
      Column<double> weights = change * log_ratios;
      to_relative_weights(weights);
      return effective_share(weights);
    };
    double low = share_after(most) >= kShare ? most : 1e-300;
    for (double high = most; high > 1.01 * low;) {
      const double middle = std::sqrt(low) * std::sqrt(high);
      (share_after(middle) >= kShare ? low : high) = middle;
    }
    return {low, std::sqrt(std::max(0.0, -std::log(share_after(low))))};
  }

  /// Rounds for each unit of length. The log-weights then gather a variance of about 8 in all,
  /// which leaves the mean weights of islands within 20% of each other.
  double pace() const { return slowness_ * length_ / 8; }

  void pass(Chains<Scalar>& chains, Moves<Scalar>& moves, Index k, double from, double to) const {
    const double rounds = std::max(std::round(knots_[k].length * pace()), slowness_);
    for (double round = 1; round <= rounds && chains.is_alive(); ++round) {
      chains.reweight((to - from) / rounds);
      moves.round(from + (to - from) * round / rounds, knots_[k].tuning);
    }
  }

  std::vector<Knot> knots_;
  Block<Scalar> end_;
  Index tries_ = 1;
  double length_ = 0;
  double slowness_ = 1;
};

}  // namespace unnorm::detail
