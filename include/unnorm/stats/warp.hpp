// A rising map of one variable that makes its distribution closer to a Gaussian.
//
// Each of a few families of maps is tried with parameters from the column's quantiles, and the one
// under which a Gaussian has the highest likelihood wins, as in the method of Box and Cox (1964).
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "unnorm/core/floating_point.hpp"
#include "unnorm/core/vector_math.hpp"
#include "unnorm/stats/column_profile.hpp"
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

  bool is_linear() const { return shape == Shape::linear; }

  using Packet = simd::Packet<double>;

  /// z, which is ∓∞ beyond `lower` and `upper`.
  UNNORM_LAZY Packet forward(Packet x) const {
    const Packet z = (bend(x) - shift) * gain;
    return x <= lower   ? simd::broadcast(-kInfinity<>)
           : x >= upper ? simd::broadcast(kInfinity<>)
                        : z;
  }
  UNNORM_LAZY double forward(double x) const {
    if (shape != Shape::table) return forward(simd::broadcast(x))[0];
    return (table.forward(x) - shift) * gain;
  }

  /// dz/dx.
  UNNORM_LAZY Packet slope(Packet x) const {
    if (shape == Shape::linear) return simd::broadcast(gain / unit);
    if (shape == Shape::asinh) return gain / unit / hypotenuse(simd::abs(x - centre) / unit);
    if (shape == Shape::table) return gain * in_each_lane(&QuantileTable::slope, x);
    return gain / (x - lower) + gain / (upper - x);
  }
  UNNORM_LAZY double slope(double x) const {
    return shape == Shape::table ? gain * table.slope(x) : slope(simd::broadcast(x))[0];
  }

  /// x, strictly between `lower` and `upper`: a draw that rounded to either would have no density.
  UNNORM_LAZY Packet inverse(Packet z) const {
    const Packet reach = simd::broadcast(200.0);  // of an exponent, so that x stays finite
    const Packet bent = z * (1 / gain) + shift;
    if (shape == Shape::linear) return centre + unit * bent;
    if (shape == Shape::table) return in_each_lane(&QuantileTable::inverse, bent);
    if (shape == Shape::asinh) {
      const Packet e = simd::expm1(simd::min(simd::abs(bent), reach));
      return centre + unit / 2 * simd::times_sign(e + e / (e + 1), bent);
    }
    const Packet odds = simd::exp(simd::min(shape == Shape::log_below ? -bent : bent, reach));
    Packet x = shape == Shape::log_above   ? lower + unit * odds
               : shape == Shape::log_below ? upper - unit * odds
                                           : lower + (upper - lower) * (odds / (1 + odds));
    for (Index lane = 0; lane < simd::kLanes<double>; ++lane) {
      if (x[lane] <= lower) x[lane] = std::nextafter(lower, upper);
      if (x[lane] >= upper) x[lane] = std::nextafter(upper, lower);
    }
    return x;
  }
  UNNORM_LAZY double inverse(double z) const {
    return shape == Shape::table ? table.inverse(z / gain + shift) : inverse(simd::broadcast(z))[0];
  }

  /// Gives z mean 0 and variance 1 over these values, and returns their mean log-likelihood, up to
  /// a constant, if z is Gaussian.
  UNNORM_LAZY double standardize(const std::vector<double>& values) {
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
  /// √(1 + t²) for t ≥ 0, without overflow.
  UNNORM_LAZY static Packet hypotenuse(Packet t) { return t > 1e9 ? t : simd::sqrt(1 + t * t); }

  UNNORM_LAZY Packet in_each_lane(double (QuantileTable::*function)(double) const, Packet x) const {
    for (Index lane = 0; lane < simd::kLanes<double>; ++lane) x[lane] = (table.*function)(x[lane]);
    return x;
  }

  UNNORM_LAZY Packet bend(Packet x) const {
    if (shape == Shape::linear) return (x - centre) / unit;
    if (shape == Shape::table) return in_each_lane(&QuantileTable::forward, x);
    if (shape == Shape::asinh) {
      const Packet t = simd::abs(x - centre) / unit;
      return simd::times_sign(simd::log1p(t + t * (t / (1 + hypotenuse(t)))), x - centre);
    }
    const Packet units = simd::broadcast(unit);
    return simd::log((shape == Shape::log_below ? units : x - lower) /
                     (shape == Shape::log_above ? units : upper - x));
  }
};

/// The linear warp that standardises a column.
UNNORM_LAZY Warp linear_warp(const ColumnProfile& column) {
  Warp warp{.centre = column.median(), .unit = column.range() > 0 ? column.range() : 1};
  warp.standardize(column.sorted());
  return warp;
}

/// What `best_warp` may choose.
struct WarpOptions {
  double step = 0;         ///< The gap between adjacent values of a discrete column.
  Index variables = 1;     ///< The misfits of so many columns add up, so a smaller gain counts.
  bool unbounded = false;  ///< Whether z has to be finite for all x, not only near the samples.
};

/// The one warp under which each of some samples of a column looks most Gaussian. It standardises
/// the first.
UNNORM_LAZY Warp best_warp(std::span<const ColumnProfile> samples, const WarpOptions& options) {
  using Shape = Warp::Shape;
  constexpr Index kEnough = 512;  // order statistics; they resolve a gain of 0.01 nats
  Warp best = linear_warp(samples[0]);
  Index count = kEnough;
  for (const ColumnProfile& sample : samples) count = std::min(count, sample.size());
  if (count < 8 || !(samples[0].range() > 3 * options.step)) return best;
  // Discrete values are spread over their cells, or a warp would gain by stretching just under
  // them.
  std::vector<std::vector<double>> values;
  for (const ColumnProfile& sample : samples) {
    std::vector<double>& own = values.emplace_back(count);
    for (Index i = 0; i < count; ++i) {
      own[i] = sample.sorted()[i * (sample.size() - 1) / (count - 1)] +
               options.step * (std::fmod(0.618034 * static_cast<double>(i + 1), 1.0) - 0.5);
    }
  }
  const auto likelihood = [&](Warp& warp) {
    double sum = 0;
    for (std::size_t k = 1; k < values.size(); ++k) sum += Warp(warp).standardize(values[k]);
    return (sum + warp.standardize(values[0])) / static_cast<double>(values.size());
  };
  // A bend has to gain more than the 4 nats in all that chance may give it.
  Warp line{.centre = best.centre, .unit = best.unit};
  double to_beat = likelihood(line) + 4 / static_cast<double>(count) +
                   std::min(0.02, 0.1 / static_cast<double>(options.variables));
  const auto consider = [&](Warp warp) {
    const double found = likelihood(warp);
    if (!(found > to_beat && is_finite(found))) return;
    to_beat = found;
    best = warp;
  };
  for (const ColumnProfile& x : samples) {
    for (const double share : {0.05, 0.15, 0.25, 0.45}) {
      const double width = x.range(share);
      if (width > 0) consider({.shape = Shape::asinh, .centre = x.median(), .unit = width});
    }
    for (const double share : {std::max(0.004, 2 / static_cast<double>(count)), 0.05, 0.3, 0.7}) {
      const double lower = x.least() - (x.quantile(share) - x.least()) - options.step / 2;
      const double upper = x.greatest() + (x.greatest() - x.quantile(1 - share)) + options.step / 2;
      if (options.unbounded) {  // an asinh is a logarithm beyond one unit from its centre
        consider({.shape = Shape::asinh, .centre = lower, .unit = x.least() - lower});
        consider({.shape = Shape::asinh, .centre = upper, .unit = upper - x.greatest()});
        continue;
      }
      consider({.shape = Shape::log_above, .unit = x.range(), .lower = lower});
      consider({.shape = Shape::log_below, .unit = x.range(), .upper = upper});
      consider({.shape = Shape::logit, .lower = lower, .upper = upper});
    }
  }
  // Modes in many variables multiply, beyond what the components of a mixture can follow.
  if (options.variables > 2 && options.step == 0) {
    to_beat += 0.03 + 2 * QuantileTable::kSteps / static_cast<double>(count);
    consider({.shape = Shape::table, .table = QuantileTable(samples[0].sorted())});
  }
  return best;
}

/// 1 − r² between the warped values and normal quantiles (Shapiro and Francia, 1972): under 4/n for
/// n Gaussian values, 0.18 for an exponential and 0.42 for exp(z). Unlike a likelihood, it gains
/// nothing by stretching a spike.
UNNORM_LAZY double normal_misfit(const ColumnProfile& column, const Warp& warp = {}) {
  Eigen::VectorXd z(column.size());
  Eigen::VectorXd normal(column.size());
  for (Index i = 0; i < z.size(); ++i) {
    z[i] = warp.forward(column.sorted()[i]);
    normal[i] = normal_quantile((static_cast<double>(i) + 0.5) / static_cast<double>(z.size()));
  }
  z = (z.array() - z.mean()) / (z[z.size() - 1] - z[0]);
  return all_finite(z) ? 1 - std::pow(z.normalized().dot(normal.normalized()), 2) : 1;
}

}  // namespace unnorm::detail
