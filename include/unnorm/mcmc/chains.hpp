// An island: kBlockRows weighted Markov chains, which SIMD runs across. Chains are only ever
// resampled within their island, so islands are independent, and each stays in one core's cache.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "unnorm/mcmc/packet_random.hpp"
#include "unnorm/mcmc/target.hpp"

namespace unnorm::detail {

/// Where the chains are.
template <Real Scalar>
struct Position {
  Block<Scalar> x;
  Block<Scalar> warped;  ///< The free coordinates, unless they are x.

  Block<Scalar>& u() { return warped.size() > 0 ? warped : x; }
  const Block<Scalar>& u() const { return warped.size() > 0 ? warped : x; }

  /// Takes the other's rows where `taken` is positive.
  void take(const Position& other, const Column<Scalar>& taken) {
    const auto pick = [](auto flag, auto theirs, auto own) { return flag > 0 ? theirs : own; };
    for (Index j = 0; j < x.cols(); ++j) {
      simd::transform(&x(0, j), pick, taken.data(), &other.x(0, j), &x(0, j));
    }
    for (Index j = 0; j < warped.cols(); ++j) {
      simd::transform(&warped(0, j), pick, taken.data(), &other.warped(0, j), &warped(0, j));
    }
  }
};

/// The log-densities of the free coordinates at a position.
template <Real Scalar>
struct Heights {
  Column<Scalar> of_model;
  Column<Scalar> of_marginals;  ///< Less Target::log_peak.

  Column<Scalar> at(Powers<Scalar> powers) const {
    return powers.of_model * of_model + powers.of_marginals * of_marginals;
  }
};

/// (Σ w)² / Σ w² as a share of the chains, from weights.
inline double effective_share(const Column<double>& weights) {
  return weights.sum() * weights.sum() / weights.square().sum() / kBlockRows;
}

/// Replaces logarithms by exp of their distance from the largest, which it returns.
inline double to_relative_weights(Column<double>& logs) {
  const double top = std::max(logs.maxCoeff(), std::numeric_limits<double>::lowest());
  const auto relative = [&](auto value) { return simd::exp_minus_abs(value - top); };
  simd::transform(logs.data(), relative, logs.data());
  return top;
}

/// The target must outlive them.
template <Real Scalar>
class Chains {
 public:
  const Target<Scalar>& target;
  Random random;
  PacketRandom uniform;
  Position<Scalar> position;
  typename AnyModel<Scalar>::Workspace workspace;

  Chains(const Target<Scalar>& of, Random stream) : target(of), random(stream), uniform(random) {
    position.x.setZero(kBlockRows, target.dimension());
    position.warped.setZero(kBlockRows, target.is_warped ? target.dimension() : 0);
  }

  /// Draws each chain from q where φ is positive, out of so many tries, and weights it by their
  /// share. Returns whether any try was there.
  bool start(Index tries) {
    Position<Scalar> trial = position;
    Column<Scalar> found = Column<Scalar>::Zero();
    for (Index k = 0; k < tries; ++k) {
      draw(trial);
      Column<Scalar> taken = heights(trial).of_model;
      for (Scalar& flag : taken) flag = is_finite(flag) ? 1 : 0;
      position.take(trial, taken);
      found += taken;
    }
    weights_ = found.template cast<double>() / static_cast<double>(tries);
    log_scale_ = 0;
    if (!is_alive()) return false;
    resample();
    return true;
  }

  /// Puts the chains at these points, with equal weights.
  void place(const Block<Scalar>& points) {
    position.x = points;
    for (Index j = 0; j < position.warped.cols(); ++j) {
      for (Index i = 0; i < kBlockRows; ++i) {
        position.warped(i, j) =
            static_cast<Scalar>(target.marginals[j].free_coordinate(points(i, j), random));
      }
    }
    weights_.setOnes();
    log_scale_ = 0;
  }

  /// Sets x from u, and returns the heights without ln φ itself.
  Heights<Scalar> complete(Position<Scalar>& at) const {
    Heights<Scalar> sums{Column<Scalar>::Zero(), Column<Scalar>::Zero()};
    Column<Scalar> log_slope;
    for (Index j = -1; const Marginal& marginal : target.marginals) {
      const Scalar* u = &at.u()(0, ++j);
      if (marginal.is_listed()) continue;
      if (marginal.is_warped()) {
        marginal.to_values(u, &at.x(0, j), log_slope.data());
        sums.of_model += log_slope;
      } else if (target.is_warped) {
        at.x.col(j) = at.warped.col(j);
      }
      if (marginal.is_angle()) continue;
      const auto add = [&](auto sum, auto free) { return sum + marginal.log_density(free); };
      simd::transform(sums.of_marginals.data(), add, sums.of_marginals.data(), u);
    }
    return sums;
  }

  Heights<Scalar> heights(Position<Scalar>& at) {
    Heights<Scalar> sums = complete(at);
    Column<Scalar> values;
    target.model.log_density(target.theta, at.x, values, workspace);
    sums.of_model += values;
    return sums;
  }

  /// ln φ − ln q of each chain: the derivative of its log-density by β.
  Column<double> log_ratios() {
    const Heights<Scalar> now = heights(position);
    return (now.of_model - now.of_marginals).template cast<double>() - target.log_peak;
  }

  /// Weights the chains for a change of β, and resamples them if the weights are uneven.
  void reweight(double change) {
    constexpr double kLeastShare = 0.6;
    Column<double> factors = change * log_ratios();
    for (double& factor : factors) factor = is_finite(factor) ? factor : -kInfinity<>;
    log_scale_ += to_relative_weights(factors);
    weights_ *= factors;
    if (is_alive() && effective_share(weights_) < kLeastShare) resample();
  }

  /// Replaces light chains by copies of heavy ones, by systematic resampling.
  void resample() {
    const double mean = weights_.mean();
    std::vector<Index> freed;
    std::vector<Index> copied;
    double passed = random.uniform();
    for (Index i = 0; i < kBlockRows; ++i) {
      passed += weights_[i] / mean;
      if (passed < 1) freed.push_back(i);
      for (bool first = true; passed >= 1; passed -= 1) {
        if (!std::exchange(first, false)) copied.push_back(i);
      }
    }
    const std::size_t count = std::min(freed.size(), copied.size());  // equal but for rounding
    for (Block<Scalar>* block : {&position.x, &position.warped}) {
      for (Index j = 0; j < block->cols(); ++j) {
        Scalar* column = &(*block)(0, j);
        for (std::size_t k = 0; k < count; ++k) column[freed[k]] = column[copied[k]];
      }
    }
    log_scale_ += std::log(mean);
    weights_.setOnes();
  }

  bool is_alive() const { return weights_.sum() > 0; }

  /// ln of the mean weight, whose exponential is an unbiased estimate of the ratio of normalisers.
  double log_mean_weight() const { return log_scale_ + std::log(weights_.mean()); }

 private:
  void draw(Position<Scalar>& at) {
    Column<Scalar> shares;
    for (Index j = 0; const Marginal& marginal : target.marginals) {
      uniform.fill(shares);
      marginal.quantiles(shares, &(marginal.is_listed() ? at.x : at.u())(0, j++));
    }
    if (!target.permutations) return;
    std::vector<Index> items(at.x.cols());
    std::iota(items.begin(), items.end(), target.permutations->first);
    for (Index i = 0; i < kBlockRows; ++i) {
      random.shuffle(items);
      for (Index j = 0; j < at.x.cols(); ++j) at.x(i, j) = static_cast<Scalar>(items[j]);
    }
  }

  Column<double> weights_ = Column<double>::Ones();
  double log_scale_ = 0;
};

/// Whether each lane takes a step that raises the log-density by `gain`, by Metropolis' rule. A
/// gain of NaN is refused.
template <simd::RealPacket P>
[[gnu::always_inline]] inline auto is_accepted(P gain, P chance) {
  return chance < simd::exp_minus_abs(simd::min(gain, P{}));
}

}  // namespace unnorm::detail
