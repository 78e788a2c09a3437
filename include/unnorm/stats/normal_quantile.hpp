// The inverse of the standard normal distribution function.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace unnorm::detail {

/// The z below which a standard normal lies with this probability. The rational approximation
/// 26.2.23 of Abramowitz and Stegun has three digits, and each step of Halley's method triples
/// them.
inline double normal_quantile(double probability) {
  const double tail = std::max(std::min(probability, 1 - probability), 1e-300);
  const double t = std::sqrt(-2 * std::log(tail));
  double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                     (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  for (int step = 0; step < 2; ++step) {
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    const double newton = (std::erfc(z / std::numbers::sqrt2) / 2 - tail) / density;
    z += newton / (1 - z * newton / 2);
  }
  return probability < 0.5 ? -z : z;
}

/// The t with P(|T| ≤ t) = level, for Student's T with one degree of freedom or more. In terms of
/// the angle atan(T / √degrees) the density is ∝ cos^(degrees − 1), which the midpoint rule
/// integrates.
inline double student_range(double level, double degrees) {
  constexpr int kCells = 4096;
  const double width = std::min(std::numbers::pi / 2, 12 / std::sqrt(degrees)) / kCells;
  std::vector<double> masses(kCells + 1);
  for (int k = 0; k < kCells; ++k) {
    masses[k + 1] = masses[k] + std::pow(std::cos((k + 0.5) * width), degrees - 1);
  }
  const double wanted = level * masses.back();
  const auto above = std::lower_bound(masses.begin() + 1, masses.end(), wanted);
  const double place =
      static_cast<double>(above - masses.begin()) - (above[0] - wanted) / (above[0] - above[-1]);
  return std::sqrt(degrees) * std::tan(place * width);
}

}  // namespace unnorm::detail
