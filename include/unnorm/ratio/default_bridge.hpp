// The default ratio model: the ratio of two fitted densities, and networks for what that misses.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "unnorm/default_noise/warped_mixture.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/ratio/networks.hpp"

namespace unnorm::detail {

/// The fitted density of a waymark.
using Density = std::variant<GaussianNoise<double>, WarpedMixture>;

/// The log-ratio of two waymarks: slope · ln a(z)/b(z) + intercept + the networks' mean.
struct DefaultBridge {
  Density a;
  Density b;
  Eigen::VectorXd line = Eigen::Vector2d(1, 0);  ///< The slope and the intercept.
  std::optional<ResidualNetworks> networks{};

  /// The log-ratio of each sample.
  UNNORM_LAZY Column<double> operator()(const Block<double>& z) const {
    Column<double> under_a;
    Column<double> under_b;
    std::visit([&](const auto& density) { density.log_density(z, under_a); }, a);
    std::visit([&](const auto& density) { density.log_density(z, under_b); }, b);
    Column<double> sum = line[0] * (under_a - under_b) + line[1];
    if (networks) sum += (*networks)(z);
    return sum;
  }
};

/// The model θ x.
struct SlopeModel {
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

/// The slope and intercept that calibrate a log-ratio, given its values on two samples. They are
/// (0, 0), (1, 0) or fitted, whichever has the least logistic loss plus a penalty. Slope 0 is exact
/// for equal distributions, and slope 1 lets the errors of neighbouring bridges cancel, so the
/// fitted line has the highest penalty. Chance gains t nats about once in eᵗ.
UNNORM_LAZY Eigen::VectorXd calibration_line(const Eigen::VectorXd& at_p,
                                             const Eigen::VectorXd& at_q, double steepest,
                                             double distinct_rows, int threads) {
  const Batch<double> batch{shared(plain_points<double>(at_p)), shared(plain_points<double>(at_q))};
  const Contrast<double> contrast{SlopeModel{}, logistic<double>, batch, threads};
  const auto objective = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    Evaluation found = contrast.evaluate(x);
    gradient = std::move(found.gradient);
    return found.loss;
  };
  // The loss is a sum over both sides, divided by the size of the first.
  const double rows = distinct_rows * std::max(1.0, 1 / batch.noise_ratio());
  const Eigen::VectorXd zero = Eigen::Vector2d(0, 0);
  const Eigen::VectorXd one = Eigen::Vector2d(1, 0);
  const Minimum fitted =
      minimize(objective, zero,
               {.max_iterations = 60,
                .tolerance = 1e-3 / rows,
                .constraints = {.lower = Eigen::Vector2d(0, -kInfinity<>),
                                .upper = Eigen::Vector2d(steepest, kInfinity<>)}});
  const double of_zero = contrast.value(zero) * rows;
  const double of_one = contrast.value(one) * rows + 3;
  if (contrast.value(fitted.x) * rows + 7 < std::min(of_zero, of_one)) return fitted.x;
  return of_one < of_zero ? one : zero;
}

}  // namespace unnorm::detail
