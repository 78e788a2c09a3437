// A rising map of one variable that makes its distribution closer to a Gaussian.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/domain.hpp"
#include "unnorm/stats/quantile_table.hpp"

namespace unnorm::detail {

/// Listed values are handled by their positions 0, 1, …, so every discrete domain is a range.
inline Domain as_range(const Domain& domain) {
  return domain.values.empty() ? domain : Domain{0, domain.size() - 1, true};
}

/// A value's place in `as_range(domain)`.
inline double to_range(const Domain& domain, double x) {
  return domain.values.empty() ? x : static_cast<double>(domain.position(x));
}

/// The value of a discrete domain nearest to a place in `as_range(domain)`.
UNNORM_LAZY double from_range(const Domain& domain, double place) {
  if (domain.values.empty()) return std::clamp(std::round(place), domain.lower, domain.upper);
  return domain[static_cast<Index>(std::clamp(std::round(place), 0.0, domain.size() - 1))];
}

/// z = (bend(x) − shift) · gain. The bend is a straight line, an asinh for heavy tails,
/// ln(x − lower) − ln(upper − x), less either term, for skewed and bounded data, or a table of
/// quantiles for several modes.
struct Warp {
  enum class Shape { linear, asinh, log_above, log_below, logit, table };
  Shape shape = Shape::linear;
  double centre = 0;
  double unit = 1;
  double lower = -kInfinity<>;
  double upper = kInfinity<>;
  double shift = 0;
  double gain = 1;
  QuantileTable table{};

  /// z, which is ∓∞ beyond `lower` and `upper`.
  double forward(double x) const {
    if (x <= lower) return -kInfinity<>;
    return x >= upper ? kInfinity<> : (bend(x) - shift) * gain;
  }

  /// dz/dx.
  double slope(double x) const {
    if (shape == Shape::linear) return gain / unit;
    if (shape == Shape::asinh) return gain / std::hypot(unit, x - centre);
    if (shape == Shape::table) return gain * table.slope(x);
    return gain / (x - lower) + gain / (upper - x);
  }

  /// x, strictly between `lower` and `upper`: a draw that rounded to either would have no density.
  UNNORM_LAZY double inverse(double z) const {
    constexpr double kReach = 200;  // of an exponent, so that x stays finite
    const double bent = z / gain + shift;
    if (shape == Shape::linear) return centre + unit * bent;
    if (shape == Shape::asinh) return centre + unit * std::sinh(std::clamp(bent, -kReach, kReach));
    if (shape == Shape::table) return table.inverse(bent);
    const double odds = std::exp(std::min(shape == Shape::log_below ? -bent : bent, kReach));
    const double x = shape == Shape::log_above   ? lower + unit * odds
                     : shape == Shape::log_below ? upper - unit * odds
                                                 : lower + (upper - lower) * (odds / (1 + odds));
    if (x <= lower) return std::nextafter(lower, upper);
    return x >= upper ? std::nextafter(upper, lower) : x;
  }

  /// Gives z mean 0 and variance 1 over these values, and returns their mean log-likelihood, up to
  /// a constant, if z is Gaussian.
  double standardize(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    const double first = forward(values[values.size() / 2]);
    double mean = 0;
    double square = 0;
    double likelihood = 0;
    for (const double x : values) {
      const double z = forward(x) - first;
      mean += z / count;
      square += z * z / count;
      likelihood += std::log(slope(x)) / count;
    }
    if (!is_finite(square) || !(square > mean * mean)) return -kInfinity<>;
    shift = first + mean;
    gain = 1 / std::sqrt(square - mean * mean);
    return likelihood + std::log(gain);
  }

 private:
  double bend(double x) const {
    if (shape == Shape::linear) return (x - centre) / unit;
    if (shape == Shape::asinh) return std::asinh((x - centre) / unit);
    if (shape == Shape::log_above) return std::log((x - lower) / unit);
    if (shape == Shape::log_below) return -std::log((upper - x) / unit);
    if (shape == Shape::table) return table.forward(x);
    return std::log((x - lower) / (upper - x));
  }
};

/// The straight warp that standardises sorted values.
inline Warp straight_warp(const std::vector<double>& sorted) {
  const double range = sorted.back() - sorted.front();
  Warp warp{.centre = sorted[sorted.size() / 2], .unit = range > 0 ? range : 1};
  warp.standardize(sorted);
  return warp;
}

/// The warp under which sorted values, those of one of so many variables, look most Gaussian. A
/// bend has to earn its place, but the misfits of all variables add up, so among many a small gain
/// does.
UNNORM_LAZY Warp best_warp(const std::vector<double>& sorted, bool discrete, Index variables) {
  using Shape = Warp::Shape;
  constexpr std::size_t kEnough = 512;
  const std::size_t count = std::min(kEnough, sorted.size());
  const double range = sorted.back() - sorted.front();
  Warp best = straight_warp(sorted);
  if (count < 8 || !(range > (discrete ? 3 : 0))) return best;
  // Whole numbers are spread over their cells, or a warp would gain by stretching just under them.
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = sorted[i * (sorted.size() - 1) / (count - 1)] +
                (discrete ? std::fmod(0.618034 * static_cast<double>(i + 1), 1.0) - 0.5 : 0);
  }
  const auto quantile = [&](double share) {
    return sorted[static_cast<std::size_t>(std::round(share * (sorted.size() - 1.0)))];
  };
  const double middle = quantile(0.5);
  double to_beat = Warp{.centre = middle, .unit = range}.standardize(values) +
                   std::min(0.02, 0.1 / static_cast<double>(variables)) +
                   4 / static_cast<double>(count);
  const auto consider = [&](Warp warp) {
    const double likelihood = warp.standardize(values);
    if (!(likelihood > to_beat && is_finite(likelihood))) return;
    to_beat = likelihood;
    best = warp;
  };
  for (const double share : {0.05, 0.15, 0.25, 0.45}) {
    const double width = quantile(1 - share) - quantile(share);
    if (width > 0) consider({.shape = Shape::asinh, .centre = middle, .unit = width});
  }
  for (const double share : {std::max(0.004, 2 / static_cast<double>(count)), 0.05, 0.3, 0.7}) {
    const double margin = discrete ? 0.5 : 0;
    const double lower = sorted.front() - (quantile(share) - sorted.front()) - margin;
    const double upper = sorted.back() + (sorted.back() - quantile(1 - share)) + margin;
    consider({.shape = Shape::log_above, .unit = range, .lower = lower});
    consider({.shape = Shape::log_below, .unit = range, .upper = upper});
    consider({.shape = Shape::logit, .lower = lower, .upper = upper});
  }
  // Modes in many variables multiply, beyond what the components of a mixture can follow.
  if (variables > 2 && !discrete) {
    to_beat += 0.03 + 2 * QuantileTable::kSteps / static_cast<double>(count);
    consider({.shape = Shape::table, .table = QuantileTable(sorted)});
  }
  return best;
}

}  // namespace unnorm::detail
