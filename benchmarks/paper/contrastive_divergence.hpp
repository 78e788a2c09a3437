// Contrastive divergence (Hinton, 2002), with one step of Hamiltonian Monte Carlo of three
// leapfrogs, as in the paper. It has a gradient but no loss, so it runs on Adam, not on L-BFGS.
#pragma once

#include <algorithm>
#include <numbers>

#include "paper/experiment.hpp"
#include "unnorm/optimize/adam_impl.hpp"

namespace paper {

/// Moves a block of data a little way towards the model, and compares the two.
class DivergenceGradient {
 public:
  explicit DivergenceGradient(std::uint64_t seed) : random_(seed, "momenta") {}

  /// Σ ∇ ln φ(moved) − ∇ ln φ(x). A proposal counts with its probability of acceptance, which has
  /// the mean of tossing that coin, and less variance.
  VectorXd operator()(const VectorXd& theta, const Block& x, const Column& weights) {
    Column before;
    Column after;
    random_.fill_normal(momenta_);
    model_.log_density(theta, x, before, at_data_);
    before -= kinetic_energy();
    moved_ = x;
    push(theta, at_data_.sources, kLeap / 2);
    for (int leap = 1; leap <= kLeapfrogs; ++leap) {
      moved_ += kLeap * momenta_;
      model_.log_density(theta, moved_, after, at_moved_);
      push(theta, at_moved_.sources, leap < kLeapfrogs ? kLeap : kLeap / 2);
    }
    const Column accepted = weights * (after - kinetic_energy() - before).min(0.0).exp();
    VectorXd gradient = VectorXd::Zero(kEntries);
    model_.add_gradient(theta, moved_, accepted, gradient, at_moved_);
    model_.add_gradient(theta, x, -accepted, gradient, at_data_);
    return gradient;
  }

 private:
  static constexpr int kLeapfrogs = 3;
  static constexpr double kLeap = 0.5;  // 0.4 to 0.6 are equally accurate, and 0.2 is worse

  Column kinetic_energy() const {
    Column sum = Column::Zero();
    for (Index j = 0; j < kSources; ++j) sum += momenta_.col(j).array().square();
    return 0.5 * sum;
  }

  /// Adds time × ∂ ln φ / ∂x = −√2 Bᵀ sign(Bx) to the momenta.
  void push(const VectorXd& theta, const Block& sources, double time) {
    const auto impulse = [size = unnorm::simd::broadcast(-std::numbers::sqrt2 * time)](
                             auto source) { return unnorm::simd::times_sign(size, source); };
    for (Index i = 0; i < kSources; ++i) {
      unnorm::simd::transform(&signs_(0, i), impulse, &sources(0, i));
    }
    unnorm::multiply(signs_, Eigen::Map<const Square>(theta.data()).transpose(), forces_);
    momenta_ += forces_;
  }

  Model model_{kSources};
  unnorm::Random random_;
  Model::Workspace at_data_;
  Model::Workspace at_moved_;
  Block momenta_{unnorm::kBlockRows, kSources};
  Block signs_{unnorm::kBlockRows, kSources};
  Block moved_;
  Block forces_;
};

/// Takes long steps to find the optimum, then short ones, whose mean is the estimate. Each step
/// sees one block.
inline VectorXd contrastive_divergence(const Whitened& problem) {
  constexpr Index kSearchSteps = 100;
  constexpr Index kPasses = 10;
  constexpr double kFirstRate = 0.05;
  constexpr double kLastRate = 0.015;
  const Points data = problem.points();
  DivergenceGradient gradient(problem.seed);
  unnorm::detail::Adam adam(kEntries);
  VectorXd theta = problem.start();
  VectorXd sum = VectorXd::Zero(kEntries);
  const Index averaged = kPasses * data.blocks();
  for (Index step = 0; step < kSearchSteps + averaged; ++step) {
    const Index block = step % data.blocks();
    const double left = std::max(0.0, 1 - static_cast<double>(step) / kSearchSteps);
    adam.step(theta, gradient(theta, data.points[block], present(data, block)),
              kLastRate + left * (kFirstRate - kLastRate));
    if (step >= kSearchSteps) sum += theta;
  }
  return sum / static_cast<double>(averaged);
}

}  // namespace paper
