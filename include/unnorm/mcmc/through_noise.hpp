// Draws from a model through noise that covers it: each is the end of a chain of its own, which
// proposes fresh noise points and takes them by Metropolis' rule. If φ / pₙ is at most W times its
// mean, then n steps leave an error of (1 − 1/W)ⁿ in any probability (Mengersen and Tweedie, 1996).
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// Its arguments must outlive it.
template <Real Scalar>
class ThroughNoise {
 public:
  /// Estimates W from a sample of the noise.
  ThroughNoise(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
               const AnyNoise<Scalar>& noise, std::uint64_t seed, int threads)
      : model_(model), parameters_(parameters), noise_(noise), seed_(seed), threads_(threads) {
    constexpr Index kBlocks = 64;
    constexpr double kLogAccuracy = 7;  // an error of 0.1% at worst
    Block<double> log_weights(kBlockRows, kBlocks);
    parallel_for(kBlocks, threads, [&](Index b, int) {
      Random random(seed, "weights", b);
      Probe<Scalar> probe(model, parameters);
      Block<Scalar> points;
      log_weights.col(b) = propose(probe, random, points);
    });
    const double largest = std::exp(log_weights.maxCoeff() - log_sum_exp(log_weights));
    steps_ = std::ceil(kLogAccuracy * largest * kBlocks * kBlockRows);
  }

  /// Whether W is so small that the sample shows it, and that annealing would take longer.
  bool is_affordable() const { return steps_ <= 1000; }
  Index steps() const { return std::lround(steps_); }

  Matrix<Scalar> draw(Index rows, Index steps) const {
    Matrix<Scalar> draws(rows, model_.dimension());
    parallel_for(block_count(rows), threads_, [&](Index b, int) {
      Random random(seed_, "chains", b);
      Probe<Scalar> probe(model_, parameters_);
      Block<Scalar> points, proposed;
      Column<double> present = propose(probe, random, points);
      Column<double> bars;
      // A chain goes on until it is at least where φ is positive.
      for (Index step = 0; step < steps || (!all_finite(present) && step < 8 * steps); ++step) {
        const Column<double> log_weights = propose(probe, random, proposed);
        random.fill_uniform(bars);
        const auto bar = [](auto chance, auto own) { return own + simd::log(chance); };
        simd::transform(bars.data(), bar, bars.data(), present.data());
        for (Index i = 0; i < kBlockRows; ++i) {
          if (!(log_weights[i] > bars[i])) continue;
          present[i] = log_weights[i];
          points.row(i) = proposed.row(i);
        }
      }
      store_block(points, b, draws);
    });
    return draws;
  }

  /// Points near the model's mass, from short chains, for annealing to begin with.
  Eigen::MatrixXd rough_points() const {
    const Eigen::MatrixXd points = draw(kBlockRows, 256).template cast<double>();
    const Column<double> heights = Probe<Scalar>(model_, parameters_)(points);
    return all_finite(heights) ? points : Eigen::MatrixXd();
  }

 private:
  /// Draws a block of noise, and returns ln φ − ln pₙ.
  Column<double> propose(Probe<Scalar>& probe, Random& random, Block<Scalar>& points) const {
    Column<Scalar> log_noise;
    noise_.draw(random, points, log_noise);
    return probe(points.template cast<double>()) - log_noise.template cast<double>();
  }

  const AnyModel<Scalar>& model_;
  const Eigen::VectorXd& parameters_;
  const AnyNoise<Scalar>& noise_;
  std::uint64_t seed_;
  int threads_;
  double steps_ = 0;
};

}  // namespace unnorm::detail
