// The inverse of the standard normal distribution function.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace unnorm::detail {

/// The z below which a standard normal lies with this probability, by bisection.
inline double normal_quantile(double probability) {
  double low = -10;
  double high = 10;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(-middle / std::numbers::sqrt2) < 2 * probability ? low : high) = middle;
  }
  return low;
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
