// Independent sources of unit variance, and matrices to mix them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

#include "unnorm/core/random.hpp"

namespace unnorm::test {

/// A distribution of mean 0 and variance 1.
struct SourceFamily {
  std::string_view name;
  double (*draw)(Random&);
};

inline double laplace(Random& random) {
  const double sign = random.uniform() < 0.5 ? -1 : 1;
  return sign * random.exponential() / std::numbers::sqrt2;
}

template <int Degrees>
double student(Random& random) {
  double chi_squared = 0;
  for (int k = 0; k < Degrees; ++k) chi_squared += std::pow(random.normal(), 2);
  return random.normal() * std::sqrt((Degrees - 2) / chi_squared);
}

inline double logistic(Random& random) {
  const double u = random.uniform();
  return std::log(u / (1 - u)) * std::numbers::sqrt3 / std::numbers::pi;
}

/// A mixture of Gaussians of unit variance, standardised.
template <std::size_t Count>
double modes(Random& random, const double (&means)[Count], const double (&weights)[Count]) {
  double mean = 0;
  double square = 1;
  double rest = random.uniform();
  double chosen = means[0];
  for (std::size_t k = 0; k < Count; ++k) {
    mean += weights[k] * means[k];
    square += weights[k] * means[k] * means[k];
    if (rest > 0) chosen = means[k];
    rest -= weights[k];
  }
  return (chosen + random.normal() - mean) / std::sqrt(square - mean * mean);
}

inline constexpr SourceFamily kLaplace{"Laplace", laplace};
inline constexpr SourceFamily kGaussian{"Gaussian", [](Random& r) { return r.normal(); }};
inline constexpr SourceFamily kUniform{
    "uniform", [](Random& r) { return std::numbers::sqrt3 * (2 * r.uniform() - 1); }};

/// Heavy tails, hard edges, skewness and several modes.
inline constexpr std::array<SourceFamily, 10> kSourceFamilies{{
    kLaplace,
    {"Student t, 3", student<3>},
    {"Student t, 5", student<5>},
    {"logistic", logistic},
    kUniform,
    {"exponential", [](Random& r) { return r.exponential() - 1; }},
    {"modes ±2.5",
     [](Random& r) {
       return modes(r, {-2.5, 2.5}, {0.5, 0.5});
     }},
    {"modes ±2.5, 3:1",
     [](Random& r) {
       return modes(r, {-2.5, 2.5}, {0.75, 0.25});
     }},
    {"modes ±1.2, 3:1",
     [](Random& r) {
       return modes(r, {-1.2, 1.2}, {0.75, 0.25});
     }},
    {"four modes",
     [](Random& r) {
       return modes(r, {-6, -2, 2, 6}, {0.15, 0.35, 0.35, 0.15});
     }},
}};

/// At rest but for a spike in one row of 200.
inline constexpr SourceFamily kClicks{
    "clicks", [](Random& r) { return r.uniform() < 0.005 ? 14.1 * r.normal() : 0; }};
/// Gaussian but for a spike in one row of 200.
inline constexpr SourceFamily kSpikes{"spikes", [](Random& r) {
                                        const double size = r.uniform() < 0.005 ? 13.3 : 0.33;
                                        return size * r.normal();
                                      }};

/// The mean Amari index of an efficient estimate, for sources of unit variance whose location has
/// the Fisher information κ. By the Cramér–Rao bound, a leak has the variance κ / (κ² − 1) / T.
inline double efficient_amari(double information, Index rows) {
  const double variance = information / (information * information - 1) / static_cast<double>(rows);
  return std::sqrt(2 / std::numbers::pi * variance);
}

/// The least mean Amari index of a method that keeps its sources uncorrelated, as FastICA does: a
/// sample correlation has the variance 1 / T, and each of the two leaks takes half of it.
inline double decorrelating_amari(Index rows) {
  return std::sqrt(2 / std::numbers::pi / static_cast<double>(4 * rows));
}

/// The factor by which a mean of Amari indices lies three standard errors above its expectation.
/// Each pair of sources gives at least one independent half-normal term.
inline double with_scatter(Index sources, int fits = 1) {
  const auto terms = static_cast<double>(fits * sources * (sources - 1)) / 2;
  return 1 + 3 * std::sqrt((std::numbers::pi / 2 - 1) / terms);
}

/// A column for each family.
inline Eigen::MatrixXd draw_sources(const std::vector<SourceFamily>& families, Index rows,
                                    Random& random) {
  Eigen::MatrixXd sources(rows, std::ssize(families));
  for (Index j = 0; j < sources.cols(); ++j) {
    for (double& value : sources.col(j)) value = families[j].draw(random);
  }
  return sources;
}

/// A matrix of standard normal entries.
inline Eigen::MatrixXd normal_matrix(Index rows, Index columns, Random& random) {
  Eigen::MatrixXd matrix(rows, columns);
  random.fill_normal(matrix);
  return matrix;
}

/// A random orthogonal matrix, by Gram–Schmidt.
inline Eigen::MatrixXd orthogonal_matrix(Index size, Random& random) {
  Eigen::MatrixXd q = normal_matrix(size, size, random);
  for (Index j = 0; j < size; ++j) {
    for (Index k = 0; k < j; ++k) q.col(j) -= q.col(k).dot(q.col(j)) * q.col(k);
    q.col(j).normalize();
  }
  return q;
}

/// A mixing matrix with singular values from 1 down to 1/4.
inline Eigen::MatrixXd mixing_matrix(Index size, Random& random) {
  const Eigen::MatrixXd left =
      orthogonal_matrix(size, random) * Eigen::VectorXd::LinSpaced(size, 0.25, 1).asDiagonal();
  return left * orthogonal_matrix(size, random);
}

}  // namespace unnorm::test
