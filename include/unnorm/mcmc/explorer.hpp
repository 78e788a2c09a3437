// Finds where a model has its mass. Chains set out in all directions and at all scales, and each
// climbs to a mode. None is weighted or dropped on the way, so a mode is found if its basin is,
// whatever its weight.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/mcmc/site_moves.hpp"

namespace unnorm::detail {

/// A mode this far below the highest counts only if it is 20,000 times as wide in each variable.
inline double negligible_depth(Index dimension) {
  return 10 * static_cast<double>(dimension) + 20;
}

/// For a guarded model on a product of domains.
template <Real Scalar>
class Explorer {
 public:
  Explorer(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters, std::uint64_t seed)
      : target_(model, parameters, plain_marginals(model)),
        chains_(target_, Random(seed, "exploration")),
        steps_(Block<Scalar>::Ones(kBlockRows, target_.dimension())) {}
  Explorer(const Explorer&) = delete;

  /// Points at the modes, or no rows if φ is 0 wherever the chains tried to start.
  Eigen::MatrixXd from_everywhere() { return scatter() ? climb() : Eigen::MatrixXd(); }

  /// Points at the modes that these lie around.
  Eigen::MatrixXd from(const Block<Scalar>& points) {
    chains_.place(points);
    for (Index j = 0; j < steps_.cols(); ++j) {
      const auto u = chains_.position.u().col(j);
      const Scalar range = u.maxCoeff() - u.minCoeff();
      steps_.col(j).setConstant(range > 0 ? range / 4 : Scalar(1e-3) * (1 + std::abs(u[0])));
    }
    return climb();
  }

 private:
  static std::vector<Marginal> plain_marginals(const AnyModel<Scalar>& model) {
    std::vector<Marginal> marginals;
    for (const Domain& domain : domains_of(model.support())) marginals.emplace_back(domain);
    return marginals;
  }

  /// Puts the chains where φ is positive, and returns whether they found such a point.
  bool scatter() {
    constexpr int kTries = 64;
    Position<Scalar> trial = chains_.position;
    std::vector<Index> placed;
    Column<Scalar> open = Column<Scalar>::Ones();
    for (int tries = 0; tries < kTries && std::ssize(placed) < kBlockRows; ++tries) {
      for (Index i = 0; i < kBlockRows; ++i) {
        // Many formulas are defined only for positive variables.
        if (open[i] > 0) guess(trial, i, /*positive=*/tries % 2 == 1);
      }
      Column<Scalar> taken = chains_.heights(trial).of_model;
      for (Index i = 0; i < kBlockRows; ++i) {
        taken[i] = is_finite(taken[i]) ? std::exchange(open[i], Scalar(0)) : 0;
        if (taken[i] > 0) placed.push_back(i);
      }
      chains_.position.take(trial, taken);
    }
    for (Index i = 0; i < kBlockRows && !placed.empty(); ++i) {
      if (open[i] == 0) continue;
      const Index other = placed[chains_.random.below(std::ssize(placed))];
      chains_.position.x.row(i) = chains_.position.x.row(other);
      chains_.position.u().row(i) = chains_.position.u().row(other);
      steps_.row(i) = steps_.row(other);
    }
    return !placed.empty();
  }

  /// Sets row i to a point whose size is anywhere within four decades of 1. In every second row the
  /// variables are alike, as they are in the ordered states of a model that treats them alike.
  void guess(Position<Scalar>& trial, Index i, bool positive) {
    Random& random = chains_.random;
    const double size =
        std::pow(10, 8 * (static_cast<double>(i) + random.uniform()) / kBlockRows - 4);
    const double common = i % 4 == 1 ? 1 : -1;
    for (Index j = 0; j < trial.x.cols(); ++j) {
      const Marginal& marginal = target_.marginals[j];
      const Domain& domain = marginal.domain();
      if (marginal.is_listed()) {
        trial.x(i, j) = static_cast<Scalar>(domain[random.below(std::lround(domain.size()))]);
        continue;
      }
      const double way = i % 2 == 1 ? common + 0.01 * random.normal() : random.normal();
      const bool bounded = is_finite(domain.lower) || is_finite(domain.upper);
      trial.u()(i, j) = static_cast<Scalar>(
          marginal.is_angle() ? domain.lower + (domain.upper - domain.lower) * random.uniform()
          : bounded           ? std::log(size) + way
                              : size * (positive ? std::abs(way) : way));
      steps_(i, j) = static_cast<Scalar>(bounded ? 1 : size / 4);
    }
  }

  Eigen::MatrixXd climb() {
    constexpr int kSweeps = 40;  // in which a step can change by nine decades
    constexpr int kMostEpochs = 12;
    const Index d = target_.dimension();
    SiteMoves<Scalar> moves(chains_);
    Column<Scalar> heights = chains_.heights(chains_.position).of_model;
    for (int epoch = 0; epoch < kMostEpochs; ++epoch) {
      for (Index visit = 0; visit < kSweeps * d; ++visit) {
        const Index j = visit % d;
        if (target_.marginals[j].is_listed()) moves.move(j, 1, 0);
        if (!target_.marginals[j].is_listed()) moves.climb(j, &steps_(0, j));
      }
      const Column<Scalar> before =
          std::exchange(heights, chains_.heights(chains_.position).of_model);
      // Chains that have arrived rise as often as they fall.
      if (epoch > 0 && (heights > before).count() < 0.6 * kBlockRows) break;
    }
    const Scalar lowest = heights.maxCoeff() - static_cast<Scalar>(negligible_depth(d));
    Eigen::MatrixXd points((heights >= lowest).count(), d);
    for (Index i = 0, row = 0; i < kBlockRows; ++i) {
      if (heights[i] >= lowest)
        points.row(row++) = chains_.position.x.row(i).template cast<double>();
    }
    return points;
  }

  Target<Scalar> target_;
  Chains<Scalar> chains_;
  Block<Scalar> steps_;
};

}  // namespace unnorm::detail
