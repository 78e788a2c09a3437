// The first estimate of a bridge: the log-ratio of two densities, if the samples bear it out.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <utility>
#include <variant>

#include "unnorm/default_noise/warped_mixture.hpp"
#include "unnorm/engine/contrast.hpp"
#include "unnorm/optimize/lbfgs.hpp"

namespace unnorm::detail {

/// The fitted density of a waymark.
using Density = std::variant<GaussianNoise<double>, WarpedMixture>;

/// slope · ln a(x)/b(x) + intercept.
class DensityTerm {
 public:
  /// Sets the slope and intercept by logistic regression between a sample of each density.
  UNNORM_LAZY DensityTerm(Density a, Density b, const DataView& p, const DataView& q,
                          double distinct_rows, int threads)
      : a_(std::move(a)), b_(std::move(b)) {
    calibrate(p, q, distinct_rows, threads);
  }

  /// The term for each sample.
  UNNORM_LAZY Column<double> operator()(const Block<double>& x) const {
    Column<double> under_a;
    Column<double> under_b;
    std::visit([&](const auto& density) { density.log_density(x, under_a); }, a_);
    std::visit([&](const auto& density) { density.log_density(x, under_b); }, b_);
    return line_[0] * (under_a - under_b) + line_[1];
  }

 private:
  /// Chooses among slope 0, slope 1 and a fitted line, by the logistic loss plus a price in nats.
  /// Slope 0 is exact for equal distributions, and slope 1 lets the errors of neighbouring bridges
  /// cancel, so the fitted line has the highest price. Chance pays a price of t about once in eᵗ.
  UNNORM_LAZY void calibrate(const DataView& p, const DataView& q, double distinct_rows,
                             int threads) {
    const Contrast<double> contrast{
        Slope{}, logistic<double>, {values(p, threads), values(q, threads)}, threads};
    const auto objective = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      Evaluation found = contrast.evaluate(x);
      gradient = std::move(found.gradient);
      return found.loss;
    };
    // The loss is a sum over both sides, divided by the size of the first.
    const double rows = distinct_rows * std::max(1.0, 1 / contrast.batch.noise_ratio());
    const Eigen::VectorXd zero = Eigen::Vector2d(0, 0);
    const Eigen::VectorXd one = Eigen::Vector2d(1, 0);
    const Minimum free = minimize(std::cref(objective), zero,
                                  {.max_iterations = 60,
                                   .tolerance = 1e-3 / rows,
                                   .constraints = {.lower = Eigen::Vector2d(0, -kInfinity<>),
                                                   .upper = Eigen::Vector2d(1, kInfinity<>)}});
    const std::array<std::pair<Eigen::VectorXd, double>, 3> lines_and_prices{
        {{zero, 0}, {one, 3}, {free.x, 7}}};
    double least = kInfinity<>;
    for (const auto& [line, price] : lines_and_prices) {
      const double loss = contrast.value(line) * rows + price;
      if (!(loss < least)) continue;
      least = loss;
      line_ = line;
    }
  }

  /// The model θ x.
  struct Slope {
    using Scalar = double;
    static Index dimension() { return 1; }
    static Index parameter_count() { return 1; }
    static void log_density(const Eigen::VectorXd& theta, const Block<double>& x,
                            Column<double>& out) {
      out = theta[0] * x.col(0).array();
    }
    static void add_gradient(const Eigen::VectorXd& /*theta*/, const Block<double>& x,
                             const Column<double>& weights, Eigen::VectorXd& gradient) {
      gradient[0] += (weights * x.col(0).array()).sum();
    }
  };

  /// The term at each row, as points of one dimension.
  UNNORM_LAZY SharedPoints<double> values(const DataView& x, int threads) const {
    auto set = std::make_shared<PointSet<double>>(x.rows());
    parallel_for(x.blocks(), threads, [&](Index b, int) {
      Block<double> block;
      x.load(b, block);
      set->points[b] = (*this)(block).matrix();
      set->log_noise[b].setZero();
    });
    return set;
  }

  Density a_;
  Density b_;
  Eigen::VectorXd line_ = Eigen::Vector2d(1, 0);
};

}  // namespace unnorm::detail
