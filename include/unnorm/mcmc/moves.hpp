// A round of moves, and the settings that it runs with.
#pragma once

#include <array>
#include <vector>

#include "unnorm/mcmc/joint_moves.hpp"
#include "unnorm/mcmc/site_moves.hpp"

namespace unnorm::detail {

/// The ways to move the continuous variables.
enum class Move { sites, gradient, differences };

/// Settings that suit one β. They are fixed during a run, which keeps its weights unbiased.
template <Real Scalar>
struct Tuning {
  Move best = Move::sites;      ///< Made in each round.
  std::vector<Move> others{};   ///< Made now and then, for what the best one cannot do.
  Eigen::VectorXd steps{};      ///< Of each variable's site moves.
  Eigen::VectorXd scales{};     ///< Of each variable in gradient moves.
  double leap = 0.5;            ///< The length of a leapfrog step, in those scales.
  int leaps = 4;                ///< Their number.
  Matrix<Scalar> archive{};     ///< Points whose differences are steps.
  double multiple = 0.5;        ///< Of those differences.
  Eigen::VectorXd centres{};    ///< What a stretch leaves in place.
  double stretch = 0.5;         ///< The step of ln of a common factor.
  double correlation_time = 1;  ///< Of ln φ − ln q, in rounds.
};

/// The chains must outlive them.
template <Real Scalar>
class Moves {
 public:
  SiteMoves<Scalar> site;
  JointMoves<Scalar> joint;
  Eigen::VectorXd taken;  ///< The share of each variable's last site moves that were taken.

  explicit Moves(Chains<Scalar>& chains)
      : site(chains),
        joint(chains),
        taken(Eigen::VectorXd::Zero(chains.target.dimension())),
        target_(chains.target) {}

  /// Moves every variable, and keeps the distribution at β.
  void round(double beta, const Tuning<Scalar>& tuning) {
    constexpr int kOthersEvery = 8;
    if (target_.permutations) return joint.exchange_entries(beta);
    for (const Index j : target_.discrete) taken[j] = site.move(j, beta, tuning.steps[j]);
    if (target_.smooth.empty()) return;
    make(tuning.best, beta, tuning);
    if (!target_.stretchable.empty()) joint.stretch(beta, tuning.centres, tuning.stretch);
    if (++rounds_ % kOthersEvery != 0) return;
    for (const Move other : tuning.others) make(other, beta, tuning);
  }

  /// Moves the continuous variables in one way. Returns the share taken, if it is a joint move.
  double make(Move move, double beta, const Tuning<Scalar>& tuning) {
    if (move == Move::gradient) {
      return joint.follow_gradient(beta, tuning.scales, tuning.leap, tuning.leaps);
    }
    if (move == Move::differences) {
      return joint.follow_differences(beta, tuning.archive, tuning.multiple, difference_steps());
    }
    for (const Index j : target_.smooth) taken[j] = site.move(j, beta, tuning.steps[j]);
    return 0;
  }

  /// About what that costs, in evaluations of ln φ. No clock decides, so results do not vary.
  double cost(Move move, const Tuning<Scalar>& tuning) const {
    if (move == Move::gradient) return 1 + 2.5 * (tuning.leaps + 1);
    if (move == Move::differences) return 1 + 2 * static_cast<double>(difference_steps());
    return 1 + 3 * target_.model.sweep_cost() * static_cast<double>(target_.smooth.size()) /
                   static_cast<double>(target_.dimension());
  }

 private:
  /// A random walk in d variables takes about 3 d steps to forget its place.
  Index difference_steps() const { return 1 + std::ssize(target_.smooth); }

  const Target<Scalar>& target_;
  int rounds_ = 0;
};

}  // namespace unnorm::detail
