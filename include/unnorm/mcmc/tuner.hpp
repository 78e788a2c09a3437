// Suits the moves to the chains' present distribution. Each kind of move gets the step at which a
// usual share is taken. Then the kind that mixes most for its cost becomes the main one.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/mcmc/moves.hpp"

namespace unnorm::detail {

/// A bounded, rising function of a quantity, whose moments exist however heavy its tails are.
struct Squashing {
  double centre = 0;
  double inverse_scale = 0;

  explicit Squashing(const Column<double>& values) : centre(values.mean()) {
    const double spread = (values - centre).abs().mean();
    inverse_scale = spread > 0 && is_finite(1 / spread) ? 1 / spread : 1;
  }

  Column<double> operator()(const Column<double>& values) const {
    const Column<double> z = (values - centre) * inverse_scale;
    return z / (1 + z.abs());
  }
};

/// 1 less the correlation of a quantity before and after a move; 1 if it is the same in all chains.
inline double mixing_rate(const Column<double>& before, const Column<double>& after) {
  const Squashing squash(before);
  const Column<double> a = squash(before);
  const Column<double> b = squash(after);
  const double both = (a - a.mean()).square().sum() + (b - b.mean()).square().sum();
  return both > 0 ? std::min(1.0, (a - b).square().sum() / both) : 1;
}

/// The chains must outlive it. It moves them, and keeps its settings from one β to the next.
template <Real Scalar>
class Tuner {
 public:
  explicit Tuner(Chains<Scalar>& chains) : chains_(chains), target_(chains.target), moves_(chains) {
    tuning_.steps.setOnes(target_.dimension());
    for (Index j = 0; const Marginal& marginal : target_.marginals) {
      tuning_.steps[j++] = 2 * marginal.scale();
    }
    if (target_.smooth.empty()) return;
    kinds_.push_back(Move::sites);
    if (target_.model.has_input_gradient()) kinds_.push_back(Move::gradient);
    // An archive has to span the variables several times over.
    if (2 * std::ssize(target_.smooth) <= JointMoves<Scalar>::kArchiveRows) {
      kinds_.push_back(Move::differences);
    }
  }

  const Tuning<Scalar>& tune(double beta) {
    beta_ = beta;
    for (const Index j : target_.discrete) {
      if (!target_.marginals[j].is_listed()) fit_site_step(j);
    }
    // The best kind of move changes slowly with β, and comparing them costs more than all the rest.
    constexpr int kCompareEvery = 4;
    if (!kinds_.empty() && (calls_++ % kCompareEvery == 0 || beta == 1)) {
      std::vector<double> merits;
      for (const Move kind : kinds_) merits.push_back(tuned_merit(kind));
      choose(merits);
    } else if (!kinds_.empty()) {
      fit_steps(tuning_.best);
    }
    if (!target_.stretchable.empty()) {
      set_centres();
      fit_step(tuning_.stretch, 4, 0.4, 1,
               [&] { return moves_.joint.stretch(beta, tuning_.centres, tuning_.stretch); });
    }
    tuning_.correlation_time = correlation_time();
    return tuning_;
  }

 private:
  /// Calls make(), which returns the share of its proposals that were taken, and changes `step`
  /// until that is near the wanted one. The share falls about as 1 / step, and what is left of it
  /// rises about as the step to this power.
  template <class Make>
  static void fit_step(double& step, double longest, double wanted, double power,
                       const Make& make) {
    constexpr int kMostTries = 8;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const double taken = make();
      const double factor = taken < wanted ? std::max(0.1, taken / wanted)
                                           : (1 - wanted) / std::max(0.1 * (1 - wanted), 1 - taken);
      step = std::min(longest, step * std::pow(factor, 1 / power));
      if (step == longest || std::abs(taken - wanted) < 0.1) return;
    }
  }

  void fit_site_step(Index j) {
    const Marginal& marginal = target_.marginals[j];
    double& step = tuning_.steps[j];
    fit_step(step, marginal.is_angle() ? 2 * marginal.scale() : kInfinity<>, 0.45, 1,
             [&] { return moves_.site.move(j, beta_, step); });
  }

  /// The mean of the higher half of the chains, which tails do not move.
  void set_centres() {
    const Column<Scalar> heights = chains_.heights(chains_.position).of_model;
    const Scalar middle = middle_value(std::vector<Scalar>(heights.begin(), heights.end()));
    const Column<double> high = (heights >= middle).template cast<double>();
    tuning_.centres.setZero(target_.dimension());
    for (const Index j : target_.stretchable) {
      tuning_.centres[j] =
          (high * chains_.position.u().col(j).array().template cast<double>()).sum() / high.sum();
    }
  }

  void fit_steps(Move kind) {
    const auto make = [&] { return moves_.make(kind, beta_, tuning_); };
    if (kind == Move::sites) {
      for (const Index j : target_.smooth) fit_site_step(j);
    } else if (kind == Move::differences) {
      tuning_.archive = chains_.position.u().topRows(JointMoves<Scalar>::kArchiveRows);
      fit_step(tuning_.multiple, 1, 0.3, 1, make);
    } else {
      tuning_.scales = moves_.joint.gradient_scales(beta_);
      fit_step(tuning_.leap, 2, 0.75, 2, make);
    }
  }

  double tuned_merit(Move kind) {
    constexpr int kMostLeaps = 128;
    fit_steps(kind);
    if (kind != Move::gradient) return merit(kind);
    // The number of leaps is tried longer and shorter by turns.
    const int before = tuning_.leaps;
    const double present = merit(kind);
    longer_ = !longer_ || before == 1;
    tuning_.leaps = longer_ ? std::min(kMostLeaps, 2 * before) : 2 * before / 3;
    const double tried = merit(kind);
    if (tried > present) longer_ = !longer_;  // so that the next try goes on the same way
    if (!(tried > present)) tuning_.leaps = before;
    return std::max(tried, present);
  }

  /// How far one move mixes for its cost. ln φ − ln q sets the weights, and so counts twice as much
  /// as the variables, among which the slow ones count most.
  double merit(Move kind) {
    constexpr double kSlowest = 1e-4;
    const Column<double> ratios = chains_.log_ratios();
    const Block<Scalar> before = chains_.position.u();
    moves_.make(kind, beta_, tuning_);
    double time = 0;
    for (const Index j : target_.smooth) {
      time += 1 / (kSlowest + mixing_rate(before.col(j).template cast<double>(),
                                          chains_.position.u().col(j).template cast<double>()));
    }
    const double of_ratios = kSlowest + mixing_rate(ratios, chains_.log_ratios());
    return std::cbrt(of_ratios * of_ratios * static_cast<double>(target_.smooth.size()) / time) /
           moves_.cost(kind, tuning_);
  }

  void choose(const std::vector<double>& merits) {
    constexpr double kMostCost = 4;  // of the best, so that the others add at most half each
    tuning_.best = kinds_[std::ranges::max_element(merits) - merits.begin()];
    tuning_.others.clear();
    for (const Move kind : kinds_) {
      const double cost = moves_.cost(kind, tuning_) / moves_.cost(tuning_.best, tuning_);
      if (kind != tuning_.best && cost <= kMostCost) tuning_.others.push_back(kind);
    }
  }

  /// 1 + 2 Σ ρ, over the rounds until the correlation ρ is lost in its own noise.
  double correlation_time() {
    constexpr int kMostRounds = 16;
    constexpr double kNoise = 0.15;
    const Column<double> first = chains_.log_ratios();
    double time = 1;
    for (int round = 0; round < kMostRounds; ++round) {
      moves_.round(beta_, tuning_);
      const double correlation = 1 - mixing_rate(first, chains_.log_ratios());
      time += 2 * correlation;
      if (!(correlation > kNoise)) break;
    }
    return is_finite(time) ? time : 2 * kMostRounds;
  }

  Chains<Scalar>& chains_;
  const Target<Scalar>& target_;
  Moves<Scalar> moves_;
  Tuning<Scalar> tuning_;
  std::vector<Move> kinds_;
  double beta_ = 0;
  int calls_ = 0;
  bool longer_ = false;
};

}  // namespace unnorm::detail
