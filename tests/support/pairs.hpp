// Pairs of samples whose log-ratio or mutual information is known.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "samples.hpp"

namespace unnorm::test {

/// A distribution of one variable, for columns that are independent.
struct Law {
  std::function<double(Random&)> draw;
  std::function<double(double)> log_density;

  Eigen::MatrixXd sample(Index rows, Index columns, std::uint64_t seed) const {
    Eigen::MatrixXd x(rows, columns);
    Random random(seed, "law");
    for (Index i = 0; i < x.size(); ++i) x(i) = draw(random);
    return x;
  }
};

inline Law normal_law(double mean, double deviation) {
  return {[=](Random& random) { return mean + deviation * random.normal(); },
          [=](double x) {
            return -std::pow((x - mean) / deviation, 2) / 2 -
                   std::log(deviation * std::sqrt(2 * std::numbers::pi));
          }};
}

/// Equal Gaussians at ±2.
inline Law two_modes_law(double deviation) {
  const Law mode = normal_law(2, deviation);
  return {[=](Random& random) { return mode.draw(random) - (random.below(2) == 0 ? 4 : 0); },
          [=](double x) {
            const double other_mode = std::exp(-4 * std::abs(x) / (deviation * deviation));
            return mode.log_density(std::abs(x)) + std::log((1 + other_mode) / 2);
          }};
}

inline Law cauchy_law(double centre) {
  return {[=](Random& random) { return centre + std::tan(std::numbers::pi * random.uniform()); },
          [=](double x) { return -std::log(std::numbers::pi * (1 + std::pow(x - centre, 2))); }};
}

inline Law laplace_law(double centre) {
  return {[=](Random& random) {
            const double size = random.exponential();
            return centre + (random.below(2) == 0 ? size : -size);
          },
          [=](double x) { return -std::abs(x - centre) - std::numbers::ln2; }};
}

inline Law exponential_law(double mean) {
  return {[=](Random& random) { return mean * random.exponential(); },
          [=](double x) { return -x / mean - std::log(mean); }};
}

inline Law coin_law(double chance) {
  return {[=](Random& random) { return random.uniform() < chance ? 1.0 : 0.0; },
          [=](double x) { return std::log(x == 1 ? chance : 1 - chance); }};
}

/// The values of one row.
using Values = std::vector<double>;

/// Independent rows.
inline Eigen::MatrixXd drawn(Index rows, std::uint64_t seed,
                             const std::function<Values(Random&)>& draw) {
  Random random(seed, "rows");
  Eigen::MatrixXd x(rows, std::ssize(draw(random)));
  for (Index i = 0; i < rows; ++i) {
    const Values row = draw(random);
    std::copy(row.begin(), row.end(), x.row(i).begin());
  }
  return x;
}

/// A bootstrap sample of the rows.
inline Eigen::MatrixXd resampled(const Eigen::MatrixXd& x, std::uint64_t seed) {
  Random random(seed, "bootstrap");
  Eigen::MatrixXd copies = x;
  for (Index i = 0; i < x.rows(); ++i) copies.row(i) = x.row(random.below(x.rows()));
  return copies;
}

inline double random_code(Random& random, Index codes) {
  return static_cast<double>(random.below(codes));
}

/// ±1, fixed at random for each code.
inline double sign_of_code(double code) {
  return Random(1, "sign", std::lround(code)).below(2) == 0 ? -1 : 1;
}

/// ln p/q for each row.
inline Eigen::VectorXd true_log_ratio(const Law& p, const Law& q, const Eigen::MatrixXd& x) {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(x.rows());
  for (Index i = 0; i < x.size(); ++i) {
    sums[i % x.rows()] += p.log_density(x(i)) - q.log_density(x(i));
  }
  return sums;
}

inline double root_mean_square(const Eigen::VectorXd& values) {
  return values.norm() / std::sqrt(static_cast<double>(values.size()));
}

/// A partner for standard normal x, with −½ ln(1 − correlation²) nats in each column.
inline Eigen::MatrixXd partner(const Eigen::MatrixXd& x, double correlation, std::uint64_t seed) {
  return correlation * x +
         std::sqrt(1 - correlation * correlation) * normal_matrix(x.rows(), x.cols(), seed);
}

/// The information between a standard normal x and x² + Gaussian noise, by the midpoint rule.
inline double information_of_square(double deviation) {
  constexpr double kStep = 0.005;
  const Law standard = normal_law(0, 1);
  const Law noise = normal_law(0, deviation);
  double entropy = 0;
  for (int row = -50; row < 1000; ++row) {
    const double y = (row + 0.5) * 5 * kStep;
    double density = 0;
    for (int column = 0; column < 1100; ++column) {
      const double x = (column + 0.5) * kStep;
      density += 2 * kStep * std::exp(standard.log_density(x) + noise.log_density(y - x * x));
    }
    if (density > 0) entropy -= 5 * kStep * density * std::log(density);
  }
  return entropy + noise.log_density(deviation);
}

}  // namespace unnorm::test
