// All islands may miss the same phase, if a barrier hides it while they cool. So a few chains are
// put where such a phase is likely to be: at the known points, at the highest of the points whose
// variables are all alike, and wherever further cooling leads. Then they are annealed back. Those
// in a missed phase stay in it for longer, and so give a higher ln Z than the way there did
// (Grosse, Ghahramani and Adams, 2015).
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "unnorm/mcmc/schedule.hpp"

namespace unnorm::detail {

/// The target and the schedule must outlive it.
template <Real Scalar>
class ReturnCheck {
 public:
  /// Points where the model should have mass, and where two islands ended.
  struct Starts {
    const Block<Scalar>& known;
    const Block<Scalar>& first_end;
    const Block<Scalar>& second_end;
  };

  ReturnCheck(const Target<Scalar>& target, const AnnealingSchedule<Scalar>& schedule,
              std::uint64_t seed, int threads)
      : target_(target), schedule_(schedule), seed_(seed), threads_(threads) {}

  /// By how much some way back exceeds this ln Z, or 0 if chance explains it. The way there had
  /// `log_at_first` at the first knot, and `spread` is the deviation of one island's ln Z.
  double unexplained_gap(const Starts& starts, double log_partition, double log_at_first,
                         double spread) const {
    constexpr double kNegligible = 6;  // nats below ln Z
    const double rounds = std::max(16.0, schedule_.rounds() / 2);
    Eigen::VectorXd gaps = Eigen::VectorXd::Zero(4);
    parallel_for(gaps.size(), threads_, [&](Index index, int) {
      Chains<Scalar> chains(target_, Random(seed_, "return", index));
      if (index == 0) chains.place(starts.known);
      if (index == 1) place_at_highest(chains, starts.known);
      if (index > 1)
        cool_and_warm(chains, index == 2 ? starts.first_end : starts.second_end, rounds);
      // Chains that began cold give a small gap until they have warmed up, so they get more time.
      for (const double patience : {1, 4, 16}) {
        relax(chains, patience * rounds);
        if (most_log_mass(chains) < log_partition - kNegligible) break;
        Chains<Scalar> back = chains;
        schedule_.run_back(back);
        const double gap = log_at_first - back.log_mean_weight() - log_partition;
        gaps[index] = back.is_alive() && gap > 1 + 4 * spread ? gap : 0;
        if (gaps[index] == 0) return;
      }
      if (most_log_mass(chains) < log_partition - kNegligible) gaps[index] = 0;
    });
    return gaps.maxCoeff();
  }

 private:
  void relax(Chains<Scalar>& chains, double rounds) const {
    // A missed phase may be much narrower than the one that the schedule's moves suit.
    const Tuning<Scalar> tuning = Tuner<Scalar>(chains).tune(1);
    Moves<Scalar> moves(chains);
    for (double round = 0; round < rounds; ++round) moves.round(1, tuning);
  }

  void cool_and_warm(Chains<Scalar>& chains, const Block<Scalar>& points, double rounds) const {
    constexpr double kColdest = 3;
    chains.place(points);
    Moves<Scalar> moves(chains);
    for (double round = 0; round < rounds; ++round) {
      moves.round(std::pow(kColdest, 1 - std::abs(2 * round / rounds - 1)),
                  schedule_.last_tuning());
    }
  }

  /// Puts all chains at the highest of the known points and of those whose variables are at one
  /// quantile of their marginals.
  void place_at_highest(Chains<Scalar>& chains, const Block<Scalar>& known) const {
    chains.place(known);
    Position<Scalar> alike = chains.position;
    Column<Scalar> shares;
    for (Index i = 0; i < kBlockRows; ++i)
      shares[i] = (static_cast<Scalar>(i) + Scalar(0.5)) / kBlockRows;
    for (Index j = 0; const Marginal& marginal : target_.marginals) {
      marginal.quantiles(shares, &(marginal.is_listed() ? alike.x : alike.u())(0, j++));
    }
    Index rows[2];
    const bool is_alike = chains.heights(alike).of_model.maxCoeff(&rows[0]) >
                          chains.heights(chains.position).of_model.maxCoeff(&rows[1]);
    Block<Scalar> copies = known;
    for (Index j = 0; j < copies.cols(); ++j) {
      copies.col(j).setConstant(is_alike ? alike.x(rows[0], j) : known(rows[1], j));
    }
    chains.place(copies);
  }

  /// The phase that the chains are in has a log-mass of its mean ln φ plus its entropy. That is at
  /// most the sum of the variables' own entropies, of which a Gaussian's is the greatest.
  double most_log_mass(Chains<Scalar>& chains) const {
    double bound = chains.heights(chains.position).of_model.mean();
    for (Index j = 0; j < target_.dimension(); ++j) {
      if (!target_.permutations && !target_.marginals[j].is_listed()) {
        const Column<double> u = chains.position.u().col(j).template cast<double>();
        const double variance = (u - u.mean()).square().mean();
        bound += variance > 0 ? (1 + std::log(2 * std::numbers::pi * variance)) / 2 : kInfinity<>;
        continue;
      }
      Column<Scalar> x = chains.position.x.col(j);
      std::sort(x.begin(), x.end());
      for (auto first = x.begin(); first != x.end();) {
        const auto last = std::upper_bound(first, x.end(), *first);
        const double share = static_cast<double>(last - std::exchange(first, last)) / kBlockRows;
        bound -= share * std::log(share);
      }
    }
    // Chains that are still where φ is 0 say nothing.
    return is_nan(bound) ? -kInfinity<> : bound;
  }

  const Target<Scalar>& target_;
  const AnnealingSchedule<Scalar>& schedule_;
  std::uint64_t seed_;
  int threads_;
};

}  // namespace unnorm::detail
