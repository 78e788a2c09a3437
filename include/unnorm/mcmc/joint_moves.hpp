// Moves of several variables at once, which each evaluate all of ln φ.
#pragma once

#include "unnorm/engine/swap_sampler.hpp"
#include "unnorm/mcmc/chains.hpp"

namespace unnorm::detail {

/// The chains must outlive them. Each move returns the share of its proposals that were taken.
template <Real Scalar>
class JointMoves {
 public:
  explicit JointMoves(Chains<Scalar>& chains) : chains_(chains), target_(chains.target) {}

  /// Hamiltonian Monte Carlo (Duane and others, 1987) in the continuous variables: so many leapfrog
  /// steps, each of about `length` times the variable's scale.
  double follow_gradient(Powers<Scalar> powers, const Eigen::VectorXd& scales, double length,
                         int leaps) {
    trial_ = chains_.position;
    momenta_.resize(Eigen::NoChange, std::ssize(target_.smooth));
    chains_.random.fill_normal(momenta_);
    Column<Scalar> lengths;  // varied, so that no trajectory is a whole period for all chains
    chains_.uniform.fill(lengths);
    lengths = static_cast<Scalar>(length) * (Scalar(0.7) + Scalar(0.6) * lengths);
    const Column<Scalar> before = set_forces(powers) - kinetic_energy();
    Column<Scalar> height;
    for (int leap = 0; leap <= leaps; ++leap) {
      const Scalar kick = leap == 0 || leap == leaps ? 0.5 : 1;
      for (Index k = 0; const Index j : target_.smooth) {
        const Marginal& marginal = target_.marginals[j];
        const auto scale = static_cast<Scalar>(scales[j]);
        Scalar* u = &trial_.u()(0, j);
        for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
          const P step = scale * simd::load(&lengths[i]);
          const P momentum = simd::load(&momenta_(i, k)) + kick * step * simd::load(&forces_(i, j));
          simd::store(&momenta_(i, k), momentum);
          if (leap < leaps)
            simd::store(u + i, marginal.wrapped(simd::load(u + i) + step * momentum));
        }
        ++k;
      }
      if (leap < leaps) height = set_forces(powers, leap + 1 == leaps);
    }
    return accept(height - kinetic_energy() - before).mean();
  }

  /// For each continuous variable, about its deviation given the others, from the size of the
  /// gradient. Unlike the spread of the chains, that does not grow with the distance of modes.
  Eigen::VectorXd gradient_scales(Powers<Scalar> powers) {
    trial_ = chains_.position;
    set_forces(powers, false);
    Eigen::VectorXd scales = Eigen::VectorXd::Zero(target_.dimension());
    for (const Index j : target_.smooth) {
      const auto u = trial_.u().col(j).array();
      const double spread = (u - u.mean()).abs().mean();
      const double force = forces_.col(j).cwiseAbs().mean();
      scales[j] = 1 / std::max(force, 0.5 / (spread > 0 ? spread : target_.marginals[j].scale()));
    }
    return scales;
  }

  /// So many steps by a multiple of the difference of two rows of an archive (ter Braak and Vrugt,
  /// 2008). They follow a ridge however thin it is. One in eight goes by the whole difference,
  /// which carries a chain from one mode to the same place in another.
  double follow_differences(Powers<Scalar> powers, const Matrix<Scalar>& archive, double multiple,
                            Index steps) {
    Column<Scalar> present = chains_.heights(chains_.position).at(powers);
    Column<Scalar> factors;
    Column<Index> from, to;
    double taken = 0;
    for (Index step = 0; step < steps; ++step) {
      chains_.uniform.fill(factors);
      factors = static_cast<Scalar>(multiple) * (Scalar(0.5) + factors);
      for (Index i = 0; i < kBlockRows; ++i) {
        const std::uint64_t bits = chains_.random.bits();
        from[i] = static_cast<Index>(bits % kArchiveRows);
        to[i] = static_cast<Index>(bits / kArchiveRows % kArchiveRows);
        if (bits >> 61 == 0) factors[i] = 1;
      }
      trial_ = chains_.position;
      for (const Index j : target_.smooth) {
        Scalar* u = &trial_.u()(0, j);
        for (Index i = 0; i < kBlockRows; ++i) {
          u[i] += factors[i] * (archive(to[i], j) - archive(from[i], j));
        }
        simd::transform(
            u, [&](P free) { return target_.marginals[j].wrapped(free); }, u);
      }
      taken += try_trial(powers, present);
    }
    return taken / static_cast<double>(steps);
  }

  /// Stretches all continuous variables but angles from a centre, by a common factor whose
  /// logarithm is up to `step` either way. Other moves take long to reach tails that variables
  /// share.
  double stretch(Powers<Scalar> powers, const Eigen::VectorXd& centres, double step) {
    Column<Scalar> present = chains_.heights(chains_.position).at(powers);
    Column<Scalar> logs, factors;
    chains_.uniform.fill(logs);
    logs = static_cast<Scalar>(step) * (2 * logs - 1);
    simd::transform(
        factors.data(), [](P value) { return simd::exp(value); }, logs.data());
    trial_ = chains_.position;
    for (const Index j : target_.stretchable) {
      const auto centre = static_cast<Scalar>(centres[j]);
      trial_.u().col(j) = centre + factors * (trial_.u().col(j).array() - centre);
    }
    present -= static_cast<Scalar>(target_.stretchable.size()) * logs;  // the Jacobian
    return try_trial(powers, present);
  }

  /// Exchanges of two entries of a permutation, three for each entry.
  void exchange_entries(Powers<Scalar> powers) {
    Column<Scalar> present = chains_.heights(chains_.position).at(powers);
    for (Index turn = 0; turn < 3 * (target_.dimension() - 1); ++turn) {
      trial_ = chains_.position;
      swap_entries(trial_.x, target_.permutations->first, turn, chains_.random);
      try_trial(powers, present);
    }
  }

  /// The rows of an archive.
  static constexpr Index kArchiveRows = 128;

 private:
  using P = simd::Packet<Scalar>;

  /// Sets `forces_` to the gradient by u at the trial position, and returns the height there.
  Column<Scalar> set_forces(Powers<Scalar> powers, bool with_height = true) {
    Heights<Scalar> heights{Column<Scalar>::Zero(), Column<Scalar>::Zero()};
    if (with_height || target_.is_warped) heights = chains_.complete(trial_);
    Column<Scalar> values;
    forces_.resize(Eigen::NoChange, target_.dimension());
    target_.model.input_gradient(target_.theta, trial_.x, values, forces_, chains_.workspace);
    heights.of_model += values;
    for (const Index j : target_.smooth) {
      // Any force keeps the move valid, so one that is not finite can be taken as 0.
      const auto force = [&marginal = target_.marginals[j], powers](P u, P by_x) {
        const P sum =
            powers.of_model * marginal.pull_back(u, by_x) + powers.of_marginals * marginal.score(u);
        return simd::abs(sum) <= std::numeric_limits<Scalar>::max() ? sum : P{};
      };
      simd::transform(&forces_(0, j), force, &trial_.u()(0, j), &forces_(0, j));
    }
    return heights.at(powers);
  }

  Column<Scalar> kinetic_energy() const {
    Column<Scalar> sum = Column<Scalar>::Zero();
    for (Index k = 0; k < momenta_.cols(); ++k) sum += momenta_.col(k).array().square();
    return sum / 2;
  }

  /// Moves to the trial position by Metropolis' rule, and returns 1 for each chain that did.
  Column<Scalar> accept(const Column<Scalar>& gains) {
    Column<Scalar> taken;
    chains_.uniform.fill(taken);
    const auto decide = [](P gain, P chance) {
      return is_accepted(gain, chance) ? simd::broadcast(Scalar(1)) : P{};
    };
    simd::transform(taken.data(), decide, gains.data(), taken.data());
    chains_.position.take(trial_, taken);
    return taken;
  }

  double try_trial(Powers<Scalar> powers, Column<Scalar>& present) {
    const Column<Scalar> height = chains_.heights(trial_).at(powers);
    const Column<Scalar> taken = accept(height - present);
    for (Index i = 0; i < kBlockRows; ++i) present[i] = taken[i] > 0 ? height[i] : present[i];
    return taken.mean();
  }

  Chains<Scalar>& chains_;
  const Target<Scalar>& target_;
  Position<Scalar> trial_;
  Block<Scalar> momenta_;
  Block<Scalar> forces_;
};

}  // namespace unnorm::detail
