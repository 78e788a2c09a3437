// Models whose normalisers are known, and draws from them.
#pragma once

#include <functional>
#include <numbers>

#include "support/catch.hpp"
#include "unnorm/model/autodiff_model.hpp"
#include "unnorm/nce.hpp"

namespace unnorm::test {

using Formula = std::function<Var(const VarVector& theta, const VarVector& x)>;

/// Through one function type, so that each formula costs little to compile.
inline AutodiffModel<double> model_of(Index dimension, Index parameters, const Formula& formula) {
  return autodiff_model(dimension, parameters, formula);
}

/// A matrix of independent draws.
inline Eigen::MatrixXd draws(Index rows, Index columns, const std::function<double(Random&)>& draw,
                             std::uint64_t seed = 0) {
  Random random(seed, "draws");
  Eigen::MatrixXd x(rows, columns);
  for (Index i = 0; i < x.size(); ++i) x(i) = draw(random);
  return x;
}

inline Eigen::MatrixXd normal_draws(Index rows, Index columns = 1, std::uint64_t seed = 0) {
  return draws(rows, columns, &Random::normal, seed);
}

/// A gamma variable of scale 1, as a sum of exponentials and a fractional part by Jöhnk's method.
inline double draw_gamma(Random& random, double shape) {
  double sum = 0;
  for (; shape >= 1; --shape) sum += random.exponential();
  while (shape > 0) {
    const double u = std::pow(random.uniform(), 1 / shape);
    const double v = std::pow(random.uniform(), 1 / (1 - shape));
    if (u + v <= 1) return sum + u / (u + v) * random.exponential();
  }
  return sum;
}

inline double draw_poisson(Random& random, double mean) {
  double count = 0;
  while ((mean -= random.exponential()) > 0) ++count;
  return count;
}

/// From exp(log_shape), which is at most 1, on an interval.
inline double draw_by_rejection(Random& random, double lower, double upper,
                                const std::function<double(double)>& log_shape) {
  while (true) {
    const double x = lower + (upper - lower) * random.uniform();
    if (-random.exponential() < log_shape(x)) return x;
  }
}

/// A von Mises angle about 0, in [−π, π).
inline double draw_von_mises(Random& random, double concentration) {
  return draw_by_rejection(random, -std::numbers::pi, std::numbers::pi,
                           [&](double x) { return concentration * (std::cos(x) - 1); });
}

/// The integral of a fitted density of one variable, by the midpoint rule.
inline double integral(const NceFit<AutodiffModel<double>>& fit, double lower, double upper,
                       Index cells = 20'000) {
  const double width = (upper - lower) / static_cast<double>(cells);
  Eigen::VectorXd grid(cells);
  for (Index i = 0; i < cells; ++i) grid[i] = lower + (static_cast<double>(i) + 0.5) * width;
  double sum = 0;
  for (const double value : fit.log_density(grid)) sum += std::exp(value);
  return sum * width;
}

/// ln φ = −½ ((x − μ) / σ)², which is NaN at θ = 0.
inline AutodiffModel<double> location_scale() {
  return model_of(1, 2, [](auto& t, auto& x) { return -0.5 * pow((x[0] - t[0]) / t[1], 2); });
}

/// ln φ = θ₀ x + θ₁ x².
inline AutodiffModel<double> natural_gaussian() {
  return model_of(1, 2, [](auto& t, auto& x) { return t[0] * x[0] + t[1] * x[0] * x[0]; });
}

/// Two variables with fields θ₀ and θ₁, and a coupling θ₂.
inline AutodiffModel<double> coupled_pair() {
  return model_of(2, 3,
                  [](auto& t, auto& x) { return t[0] * x[0] + t[1] * x[1] + t[2] * x[0] * x[1]; });
}

/// With divisor n, as maximum likelihood has it.
inline double plain_deviation(const Eigen::MatrixXd& x) {
  return std::sqrt((x.array() - x.mean()).square().mean());
}

inline const double kLogRootTwoPi = 0.5 * std::log(2 * std::numbers::pi);

}  // namespace unnorm::test
