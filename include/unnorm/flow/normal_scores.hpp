// The map from a mixture of Gaussians to a standard normal variable, and back. Tail probabilities
// are kept as logarithms, so both are exact to rounding however far out a value lies.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "unnorm/nn/mixture_density.hpp"

namespace unnorm::detail {

/// ln of the standard normal density.
inline double log_normal_density(double t) {
  return -(t * t + std::log(2 * std::numbers::pi)) / 2;
}

/// ln Φ(t). Where erfc would underflow, Laplace's continued fraction for Mills' ratio takes over.
inline double log_normal_cdf(double t) {
  if (t > -30) return std::log(std::erfc(-t / std::numbers::sqrt2) / 2);
  double fraction = -t;
  for (int k = 8; k > 0; --k) fraction = -t + k / fraction;
  return log_normal_density(t) - std::log(fraction);
}

/// The mixture of one variable of one row.
class NormalScores {
 public:
  /// Takes the mixture of row i.
  void set(const MixtureDensity<double>& mixture, Index components, Index i) {
    using Mixture = MixtureDensity<double>;
    parts_.clear();
    double top = -kInfinity<>;
    for (Index k = 0; k < components; ++k) {
      top = std::max(top, parts_.emplace_back(mixture.component(i, k)).log_odds);
    }
    double sum = 0;
    for (const auto& part : parts_) sum += std::exp(part.log_odds - top);
    const double shift = top + std::log(sum / (1 - Mixture::kWideShare));
    for (auto& part : parts_) part.log_odds -= shift;
    parts_.push_back({std::log(Mixture::kWideShare), 0, Mixture::kWideDeviation});
  }

  /// z = Φ⁻¹(F(u)), from the smaller tail.
  double score(double u) const {
    const double below = tail(u, 1).log_mass;
    const double side = below < -std::numbers::ln2 ? 1 : -1;
    const double wanted = side > 0 ? below : tail(u, -1).log_mass;
    const auto normal = [](double z) { return Tail{log_normal_cdf(z), log_normal_density(z)}; };
    return side * solve(normal, wanted, -std::sqrt(-2 * wanted), 1e-9);
  }

  /// The u with this z. It lies between the components' own answers.
  double value(double z) const {
    const double side = z < 0 ? 1 : -1;
    double low = kInfinity<>;
    double high = -kInfinity<>;
    for (const auto& part : parts_) {
      low = std::min(low, side * (part.mean + part.deviation * z));
      high = std::max(high, side * (part.mean + part.deviation * z));
    }
    const auto mixture = [&](double v) { return tail(side * v, side); };
    return side * solve(mixture, log_normal_cdf(side * z), low, high);
  }

 private:
  struct Tail {
    double log_mass;
    double log_density;
  };

  /// The mass below u for side 1, and above it for side −1.
  Tail tail(double u, double side) const {
    // Sums of plain numbers are quicker, wherever they do not underflow.
    double mass = 0;
    double density = 0;
    for (const auto& part : parts_) {
      const double t = side * (u - part.mean) / part.deviation;
      const double weight = std::exp(part.log_odds);
      mass += weight * std::erfc(-t / std::numbers::sqrt2) / 2;
      density += weight * std::exp(log_normal_density(t)) / part.deviation;
    }
    if (mass > 1e-250) return {std::log(mass), std::log(density)};
    const auto add = [](double a, double b) {
      return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
    };
    Tail sum{-kInfinity<>, -kInfinity<>};
    for (const auto& part : parts_) {
      const double t = side * (u - part.mean) / part.deviation;
      sum = {
          add(sum.log_mass, part.log_odds + log_normal_cdf(t)),
          add(sum.log_density, part.log_odds + log_normal_density(t) - std::log(part.deviation))};
    }
    return sum;
  }

  /// Where in [low, high] a lower tail has this log-mass: by Newton's method, and by bisection
  /// whenever that leaves the bracket or is slow.
  template <class LowerTail>
  static double solve(const LowerTail& lower_tail, double log_mass, double low, double high) {
    constexpr int kMostSteps = 200;
    double at = (low + high) / 2;
    double last_step = high - low;
    for (int k = 0; k < kMostSteps; ++k) {
      const Tail here = lower_tail(at);
      const double excess = here.log_mass - log_mass;
      (excess < 0 ? low : high) = at;
      const double next = at - excess * std::exp(here.log_mass - here.log_density);
      const bool is_inside = low <= next && next <= high;
      if (is_inside && std::abs(excess) <= 1e-12 * std::abs(log_mass)) return next;
      const double step =
          (is_inside && 2 * std::abs(next - at) <= last_step ? next : (low + high) / 2) - at;
      if (step == 0) break;
      at += step;
      last_step = std::abs(step);
    }
    return at;
  }

  std::vector<MixtureDensity<double>::Component> parts_;
};

}  // namespace unnorm::detail
