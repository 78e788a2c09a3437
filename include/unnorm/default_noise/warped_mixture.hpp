// A Gaussian mixture over warped variables, which may be continuous or discrete.
#pragma once

#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/noise/gaussian_mixture.hpp"
#include "unnorm/stats/discrete_distribution.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// Within a component, each z = warp(x) is drawn given those before it. A discrete variable takes
/// the value into whose cell the draw falls, and passes on the z of that value. So its probability
/// is the mass of an interval, in closed form if the Gaussian is replaced by a logistic like it.
/// Continuous variables may stray outside their domains.
class WarpedMixture {
 public:
  using Scalar = double;

  UNNORM_LAZY WarpedMixture(std::vector<Domain> domains, std::vector<Warp> warps,
                            GaussianMixtureNoise<double> mixture)
      : domains_(std::move(domains)),
        warps_(std::move(warps)),
        mixture_(std::move(mixture)),
        chooser_(mixture_.weights()) {}

  Index dimension() const { return mixture_.dimension(); }

  std::string name() const {
    const auto bent = [](const Warp& warp) { return !warp.is_linear(); };
    const auto discrete = [](const Domain& domain) { return domain.discrete; };
    return std::string(std::any_of(domains_.begin(), domains_.end(), discrete) ? "discrete " : "") +
           (std::any_of(warps_.begin(), warps_.end(), bent) ? "warped " : "") + mixture_.name();
  }

  UNNORM_LAZY void log_density(const Block<double>& x, Column<double>& out) const {
    const Index d = dimension();
    Cells cells{Block<double>(kBlockRows, d), Block<double>(kBlockRows, d),
                Block<double>(kBlockRows, d), Column<double>::Zero()};
    for (Index j = 0; j < d; ++j) locate(x, j, cells);
    Block<double> terms(kBlockRows, mixture_.size());
    Block<double> centred(kBlockRows, d);
    Block<double> white;
    for (Index k = 0; k < mixture_.size(); ++k) {
      const GaussianNoise<double>& component = mixture_.components()[k];
      for (Index j = 0; j < d; ++j) {
        const auto centre = [at = component.mean()[j]](auto z) { return z - at; };
        simd::transform(&centred(0, j), centre, &cells.z(0, j));
      }
      multiply_lower(centred, component.inverse_root(), white);
      std::fill_n(&terms(0, k), kBlockRows, std::log(mixture_.weights()[k]));
      for (Index j = 0; j < d; ++j) {
        add_variable(cells, j, &white(0, j), component.inverse_root()(j, j), &terms(0, k));
      }
    }
    softmax(terms, out);
    out += cells.log_slope;
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    const Index d = dimension();
    if (std::ranges::none_of(domains_, &Domain::discrete)) {
      mixture_.sample(random, out);
      for (Index j = 0; j < d; ++j)
        simd::transform(
            &out(0, j), [&](auto z) { return warps_[j].inverse(z); }, &out(0, j));
      return;
    }
    Eigen::MatrixXd white(d, kBlockRows);
    random.fill_normal(white);
    for (Index i = 0; i < kBlockRows; ++i) {
      const GaussianNoise<double>& component = mixture_.components()[chooser_.draw(random)];
      const Eigen::MatrixXd& root = component.root();
      for (Index j = 0; j < d; ++j) {
        double expected = component.mean()[j];
        for (Index before = 0; before < j; ++before) expected += root(j, before) * white(before, i);
        if (!domains_[j].discrete) {
          out(i, j) = warps_[j].inverse(expected + root(j, j) * white(j, i));
          continue;
        }
        const double u = random.uniform();
        const double z = expected + root(j, j) * std::log(u / (1 - u)) / kLogisticSlope;
        const double place = std::clamp(warps_[j].inverse(z), warps_[j].lower + 0.5,  //
                                        warps_[j].upper - 0.5);
        out(i, j) = from_range(domains_[j], place);
        white(j, i) = (warps_[j].forward(to_range(domains_[j], out(i, j))) - expected) / root(j, j);
      }
    }
  }

 private:
  template <class>
  friend struct Fields;

  static constexpr double kLogisticSlope = 1.7;  // Φ(t) is within 0.01 of sigmoid(1.7 t)

  /// Samples in terms of z, with the way from there to either edge of a discrete value's cell.
  struct Cells {
    Block<double> z;
    Block<double> down;
    Block<double> up;
    Column<double> log_slope;  // Σ ln dz/dx over continuous variables, or −∞ for an impossible x
  };

  UNNORM_LAZY void locate(const Block<double>& x, Index j, Cells& cells) const {
    const Domain& domain = domains_[j];
    const Warp& warp = warps_[j];
    double* z = &cells.z(0, j);
    double* log_slope = cells.log_slope.data();
    Column<double> places;
    const double* place = &x(0, j);
    if (domain.discrete) {
      for (Index i = 0; i < kBlockRows; ++i)
        places[i] = domain.contains(x(i, j)) ? to_range(domain, x(i, j)) : kInfinity<>;
      place = places.data();
    }
    simd::transform(
        z, [&](auto u) { return warp.forward(u); }, place);
    if (domain.discrete) {
      const auto way = [&](double step) {
        return [&warp, step](auto u, auto from) { return warp.forward(u + step) - from; };
      };
      simd::transform(&cells.down(0, j), way(-0.5), place, z);
      simd::transform(&cells.up(0, j), way(0.5), place, z);
      for (Index i = 0; i < kBlockRows; ++i) {
        if (!is_finite(z[i]) || x(i, j) == domain.lower) cells.down(i, j) = -kInfinity<>;
        if (!is_finite(z[i]) || x(i, j) == domain.upper) cells.up(i, j) = kInfinity<>;
      }
    } else if (warp.is_linear()) {
      cells.log_slope += std::log(warp.slope(0.0));
    } else {
      const auto add = [&](auto sum, auto u) { return sum + simd::log(warp.slope(u)); };
      simd::transform(log_slope, add, log_slope, place);
    }
    for (Index i = all_finite(z, kBlockRows) ? kBlockRows : 0; i < kBlockRows; ++i) {
      if (is_finite(z[i])) continue;
      z[i] = 0;
      log_slope[i] = -kInfinity<>;
    }
  }

  /// Adds the log-density of z given the variables before it, whose deviation is 1 / precision.
  void add_variable(const Cells& cells, Index j, const double* white, double precision,
                    double* sums) const {
    if (!domains_[j].discrete) {
      const double log_peak = std::log(precision / std::sqrt(2 * std::numbers::pi));
      const auto add = [&](auto sum, auto t) { return sum + log_peak - 0.5 * t * t; };
      simd::transform(sums, add, sums, white);
      return;
    }
    const auto add = [&](auto sum, auto t, auto down, auto up) {
      const auto low = kLogisticSlope * (t + precision * down);
      const auto high = kLogisticSlope * (t + precision * up);
      // Mirrored into the lower tail, where the difference keeps its digits.
      const auto left = low > 0 ? -high : low;
      const auto right = low > 0 ? -low : high;
      const auto mass = simd::sigmoid(right, simd::exp_minus_abs(right)) -
                        simd::sigmoid(left, simd::exp_minus_abs(left));
      return sum + simd::log(simd::abs(mass));
    };
    simd::transform(sums, add, sums, white, &cells.down(0, j), &cells.up(0, j));
  }

  std::vector<Domain> domains_;
  std::vector<Warp> warps_;
  GaussianMixtureNoise<double> mixture_;
  DiscreteDistribution chooser_;
};

}  // namespace unnorm::detail
