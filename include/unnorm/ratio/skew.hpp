// Finds the bend that takes the skew or the heavy tails out of a column.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "unnorm/stats/normal_quantile.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// The plot of a column's values against normal quantiles.
class NormalPlot {
 public:
  /// Takes the first of the values, which are in random order.
  NormalPlot(const double* values, Index count)
      : sorted_(values, values + std::min<Index>(count, 2000)) {
    std::sort(sorted_.begin(), sorted_.end());
    const auto size = static_cast<double>(sorted_.size());
    for (Index i = 0; i < std::ssize(sorted_); ++i) {
      quantiles_.push_back(normal_quantile((static_cast<double>(i) + 0.5) / size));
    }
  }

  const std::vector<double>& sorted() const { return sorted_; }
  double median() const { return sorted_[sorted_.size() / 2]; }

  /// 1 − r² of the plot after a warp (Shapiro and Francia, 1972): near 0 for a Gaussian, 0.18 for
  /// an exponential and 0.42 for exp(z). Unlike a likelihood, it gains nothing by stretching a
  /// spike.
  double misfit(const Warp& warp) const {
    const double middle = warp.forward(median());
    const double range = warp.forward(sorted_.back()) - warp.forward(sorted_.front());
    if (!(range > 0 && is_finite(range))) return 1;
    double sum = 0;
    double squares = 0;
    double products = 0;
    double normal_squares = 0;
    for (std::size_t i = 0; i < sorted_.size(); ++i) {
      const double z = (warp.forward(sorted_[i]) - middle) / range;
      sum += z;
      squares += z * z;
      products += z * quantiles_[i];
      normal_squares += quantiles_[i] * quantiles_[i];
    }
    squares -= sum * sum / static_cast<double>(sorted_.size());
    return 1 - products * products / (squares * normal_squares);
  }

  /// The misfit that a Gaussian sample of this size seldom exceeds.
  double chance() const { return 4 / static_cast<double>(sorted_.size()); }

 private:
  std::vector<double> sorted_;
  std::vector<double> quantiles_;
};

/// The asinh that makes both samples most Gaussian, or the identity if that gains little. Centred
/// at an end of the values it is a logarithm, and amid them it draws in both tails.
inline Warp common_warp(const NormalPlot& p, const NormalPlot& q) {
  constexpr double kSkewed = 0.1;
  constexpr int kUnits = 24;
  const auto misfit = [&](const Warp& warp) { return (p.misfit(warp) + q.misfit(warp)) / 2; };
  const double straight = misfit({});
  double to_beat = std::min(straight / 3, straight - kSkewed - (p.chance() + q.chance()) / 2);
  Warp best;
  if (to_beat <= 0) return best;
  for (const double centre : {std::min(p.sorted().front(), q.sorted().front()),
                              std::max(p.sorted().back(), q.sorted().back()), p.median(),
                              q.median(), std::midpoint(p.median(), q.median())}) {
    double nearest = kInfinity<>;
    double furthest = 0;
    for (const NormalPlot* plot : {&p, &q}) {
      for (const double value : plot->sorted()) {
        if (value != centre) nearest = std::min(nearest, std::abs(value - centre));
        furthest = std::max(furthest, std::abs(value - centre));
      }
    }
    for (int k = 0; k < kUnits; ++k) {
      const double unit =
          std::exp(std::lerp(std::log(nearest), std::log(furthest), 1.0 * k / kUnits));
      const Warp warp{.shape = Warp::Shape::asinh, .centre = centre, .unit = unit};
      const double found = misfit(warp);
      if (!(found < to_beat)) continue;
      to_beat = found;
      best = warp;
    }
  }
  return best;
}

}  // namespace unnorm::detail
