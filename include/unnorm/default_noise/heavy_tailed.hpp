// Noise that reaches every part of a support.
#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "unnorm/noise/noise.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// Independent variables with the density 1 / (2 (1 + |t|)²) in t = (x − centre) / scale, cut to
/// their domains. The tails are a Cauchy's, and the distribution function is rational.
class HeavyTailedNoise {
 public:
  using Scalar = double;

  /// Centres and scales are in terms of `as_range`.
  HeavyTailedNoise(std::vector<Domain> domains, Eigen::VectorXd centres, Eigen::VectorXd scales)
      : domains_(std::move(domains)),
        centres_(std::move(centres)),
        scales_(std::move(scales)),
        first_(dimension()),
        masses_(dimension()) {
    for (Index j = 0; j < dimension(); ++j) {
      const Domain range = as_range(domains_[j]);
      const double margin = range.discrete ? 0.5 : 0;
      first_[j] = cumulative(standard(j, range.lower - margin));
      masses_[j] = cumulative(standard(j, range.upper + margin)) - first_[j];
    }
  }

  Index dimension() const { return centres_.size(); }

  UNNORM_LAZY void log_density(const Block<double>& x, Column<double>& out) const {
    out.setZero();
    Column<double> densities;
    for (Index j = 0; j < dimension(); ++j) {
      const Domain& domain = domains_[j];
      const double log_scale = std::log(masses_[j] * scales_[j]);
      if (!domain.discrete) {
        const auto add = [=, lower = domain.lower, upper = domain.upper, centre = centres_[j],
                          factor = 1 / scales_[j]](auto sum, auto u) {
          const auto log_density = -2 * simd::log(1 + simd::abs((u - centre) * factor));
          return ((u >= lower) & (u <= upper)) ? sum + log_density - (log_scale + std::numbers::ln2)
                                               : simd::broadcast(-kInfinity<>);
        };
        simd::transform(out.data(), add, out.data(), &x(0, j));
        continue;
      }
      for (Index i = 0; i < kBlockRows; ++i) {
        densities[i] = domain.contains(x(i, j)) ? cell_density(j, x(i, j)) : 0;
      }
      const auto add = [&](auto sum, auto value) { return sum + simd::log(value) - log_scale; };
      simd::transform(out.data(), add, out.data(), densities.data());
    }
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    random.fill_uniform(out);
    for (Index j = 0; j < dimension(); ++j) {
      const Domain& domain = domains_[j];
      const auto quantile = [first = first_[j], mass = masses_[j], centre = centres_[j],
                             scale = scales_[j], range = as_range(domain)](auto share) {
        const auto u = first + mass * share;
        const auto x = centre + scale * u / simd::max(0.5 - simd::abs(u), simd::broadcast(0x1p-54));
        return simd::min(simd::max(x, simd::broadcast(range.lower)), simd::broadcast(range.upper));
      };
      simd::transform(&out(0, j), quantile, &out(0, j));
      for (Index i = 0; domain.discrete && i < kBlockRows; ++i) {
        out(i, j) = from_range(domain, out(i, j));
      }
    }
  }

 private:
  template <class>
  friend struct Fields;

  /// The mass between 0 and t.
  static double cumulative(double t) {
    return is_finite(t) ? 0.5 * t / (1 + std::abs(t)) : std::copysign(0.5, t);
  }

  double standard(Index j, double place) const { return (place - centres_[j]) / scales_[j]; }

  /// The mean density of t over the cell of a discrete x.
  double cell_density(Index j, double x) const {
    const double place = to_range(domains_[j], x);
    const double low = standard(j, place - 0.5);
    const double high = standard(j, place + 0.5);
    if (low < 0 && high > 0) return (cumulative(high) - cumulative(low)) * scales_[j];
    return 0.5 / ((1 + std::abs(low)) * (1 + std::abs(high)));
  }

  std::vector<Domain> domains_;
  Eigen::VectorXd centres_;
  Eigen::VectorXd scales_;
  Eigen::VectorXd first_;
  Eigen::VectorXd masses_;
};

}  // namespace unnorm::detail
