// The negatives of pseudo-likelihood: a row with other values in one variable.
//
// A variable with a few values takes all of them. Any other takes a window of a lattice that passes
// through its own value, evenly spaced in the quantiles of its Marginal, with the row at a random
// place in the window. Each member would have given the same window with the same probability, so
// ranking them is exact for any number of points. A window that goes all the way round is also a
// quadrature rule for the conditional's normaliser, and so loses next to nothing.
// The lattice spans little more than the data, since features far beyond it would swamp the search.
// A row outside that span has no alternatives, which keeps the ranking exact.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/stats/marginal.hpp"

namespace unnorm::detail {

/// They are made anew whenever they are read, since they are many times the size of the data.
struct Alternatives {
  std::vector<Marginal> marginals;
  /// For each variable, ln of how much shorter than a full turn its windows are: exactly so for
  /// half the rows, and less so for the others.
  std::vector<double> depths;
  Index window = 0;  ///< The points of a window, the row's own among them.
  std::uint64_t seed = 0;

  Index dimension() const { return std::ssize(marginals); }

  /// Sets column 0 of `values` to variable j of a block of rows, and the others to its
  /// alternatives. `log_noise` gets their log-densities, or no columns if those are all equal.
  template <Real S>
  void fill(Index block, const Block<S>& rows, Index j, Block<S>& values,
            Block<S>& log_noise) const {
    const Marginal& marginal = marginals[j];
    const bool uniform = marginal.is_listed() || marginal.is_angle();
    log_noise.resize(Eigen::NoChange, uniform ? 0 : window);
    if (marginal.is_listed()) return marginal.list_from(&rows(0, j), values);
    values.resize(Eigen::NoChange, window);
    Random random(seed, "lattice", block * dimension() + j);
    Column<S> u, shares, spacing, after, absent, log_slope;
    const std::pair<double, double> span = marginal.shares_in_reach();
    const auto lowest = static_cast<S>(span.first);
    const auto highest = static_cast<S>(span.second);
    for (Index i = 0; i < kBlockRows; ++i) {
      const double free = marginal.free_coordinate(rows(i, j), random);
      const double depth = depths[j] > 0 ? depths[j] * std::min(1.0, 2 * random.uniform()) : 0;
      u[i] = static_cast<S>(free);
      shares[i] = static_cast<S>(marginal.share_below(free));
      absent[i] = lowest <= shares[i] && shares[i] <= highest ? 0 : kInfinity<S>;
      spacing[i] = (highest - lowest) *
                   static_cast<S>((depth > 0 ? std::exp(-depth) : 1) / static_cast<double>(window));
      after[i] = static_cast<S>(depth > 0 ? random.below(window) : window);
    }
    for (Index k = 0; k < window; ++k) {
      const auto step = [=, k = static_cast<S>(k), all = static_cast<S>(window)](
                            auto from, auto gap, auto most) {
        const auto share = from + gap * (k <= most ? simd::broadcast(k) : simd::broadcast(k - all));
        return share < lowest    ? share + (highest - lowest)
               : share > highest ? share - (highest - lowest)
                                 : share;
      };
      Column<S> moved;
      simd::transform(moved.data(), step, shares.data(), spacing.data(), after.data());
      if (k > 0) marginal.quantiles(moved, u.data());
      marginal.to_values(u.data(), &values(0, k), log_slope.data());
      if (uniform) continue;
      const auto density = [&](auto free, auto slope) {
        return marginal.log_density(free) - slope;
      };
      simd::transform(&log_noise(0, k), density, u.data(), log_slope.data());
      if (k > 0) log_noise.col(k).array() += absent;
    }
    values.col(0) = rows.col(j);
  }
};

}  // namespace unnorm::detail
