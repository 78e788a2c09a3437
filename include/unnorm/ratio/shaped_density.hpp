// A density for a sample that no Gaussian fits: one with several modes, a skew or heavy tails.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/default_noise/automatic.hpp"

namespace unnorm::detail {

/// A warp like this one that has no bounds: an asinh for a logarithm, and a line for a logit.
inline Warp unbounded_warp(Warp warp, const std::vector<double>& sorted) {
  using Shape = Warp::Shape;
  if (warp.shape == Shape::logit) return straight_warp(sorted);
  if (warp.shape == Shape::log_above) {
    warp = {.shape = Shape::asinh, .centre = warp.lower, .unit = sorted.front() - warp.lower};
  } else if (warp.shape == Shape::log_below) {
    warp = {.shape = Shape::asinh, .centre = warp.upper, .unit = warp.upper - sorted.back()};
  }
  return is_finite(warp.standardize(sorted)) ? warp : straight_warp(sorted);
}

/// A Gaussian mixture over warped columns. Unlike the default noise of NCE it adds no wide share
/// for safety, since its tails go into the ratio, and it is positive everywhere.
struct ShapedDensity {
  WarpedMixture mixture;
  Index parameters;  ///< Their number, without those of the warps.

  /// The rows that a mixture needs: about eight for each entry of one covariance.
  static Index least_rows(Index columns) { return 100 + 4 * columns * columns; }

  /// The density of least BIC for about so many of the rows, or nothing if that is a Gaussian.
  UNNORM_LAZY static std::optional<ShapedDensity> fit(const Eigen::MatrixXd& x, Index rows,
                                                      int threads) {
    const Index d = x.cols();
    const Eigen::MatrixXd sample = DataView(x).gather<double>(Random(0).subsample(x.rows(), rows));
    const std::vector<Domain> reals(d);
    std::vector<std::vector<double>> sorted(d);
    std::vector<Warp> straight;
    std::vector<Warp> bent;
    double bends = 0;
    for (Index j = 0; j < d; ++j) {
      sorted[j].assign(sample.col(j).begin(), sample.col(j).end());
      std::sort(sorted[j].begin(), sorted[j].end());
      straight.push_back(straight_warp(sorted[j]));
      bent.push_back(
          unbounded_warp(best_warp(sorted[j], /*discrete=*/false, /*variables=*/1), sorted[j]));
      if (bent[j].shape != Warp::Shape::linear) ++bends;
    }
    std::optional<ShapedDensity> best;
    double least = kInfinity<>;
    const auto consider = [&](const std::vector<Warp>& warps, double bent_columns) {
      const WarpedSample warped(sample, sorted, reals, warps);
      const EmState state = warped.fit(std::clamp<Index>(128 / d, 1, 24), threads);
      const double count = warped.rows.total_weight;
      const double bic =
          mixture_bic(state, count) - 2 * warped.log_slopes + 2 * bent_columns * std::log(count);
      if (!(bic < least)) return;
      least = bic;
      if (state.mixture.size() == 1 && bent_columns == 0) return;
      best = {{reals, warps, state.mixture}, state.mixture.size() * (d + 1) * (d + 2) / 2};
    };
    consider(straight, 0);
    if (bends > 0) consider(bent, bends);
    return best;
  }
};

}  // namespace unnorm::detail
