// The coordinates in which two samples are compared.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/linalg/rank.hpp"
#include "unnorm/ratio/two_samples.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// The one transform of the default model: it takes the columns that are neither constant nor
/// determined by those before, may warp them, and puts each at about 0 ± 1. A ratio does not change
/// with the coordinates, so nothing is lost.
class CommonFrame {
 public:
  static constexpr Index kMaxColumns = 1024;  // the cost is their cube
  static constexpr Index kMinRows = 2 * kFolds;

  /// With `warp`, a skewed or heavy-tailed column gets one asinh for both samples. Throws if there
  /// are too few rows, or if one sample lies in a subspace that the other leaves.
  UNNORM_LAZY CommonFrame(const Check& check, const TwoSamples& samples, bool warp, int threads)
      : warps_(samples.p.cols()) {
    check.that(samples.p.cols() <= kMaxColumns, "the number of columns", samples.p.cols(),
               "at most ", kMaxColumns, "; reduce them with fit_pca");
    check.that(samples.fewer_rows() >= kMinRows,
               "the number of distinct rows of the smaller sample", samples.fewer_rows(),
               "at least ", kMinRows);
    // Columns are selected before the warps too, which would hide a linear dependence.
    select(check, samples, threads);
    if (!warp) return;
    parallel_for(size(), threads,
                 [&](Index k, int) { warps_[columns_[k]] = common_warp(samples, columns_[k]); });
    if (std::ranges::all_of(warps_, &Warp::is_linear)) return;
    TwoSamples warped = samples;
    for (Eigen::MatrixXd* x : {&warped.p, &warped.q}) {
      for (const Index j : excluding(index_range(0, x->cols()), columns_)) x->col(j).setZero();
      for (const Index j : columns_) {
        for (double& value : x->col(j)) value = warps_[j].forward(value);
      }
    }
    select(check, warped, threads);
  }

  /// The number of coordinates.
  Index size() const { return std::ssize(columns_); }
  /// The column that gives a coordinate.
  Index column(Index coordinate) const { return columns_[coordinate]; }

  /// The coordinates of each row of a matrix or block. They are bounded, so that squares are
  /// finite.
  template <class Points>
  Points operator()(const Points& x) const {
    constexpr double kBound = 1e50;
    Points z(x.rows(), size());
    for (Index k = 0; k < size(); ++k) {
      const Warp& warp = warps_[columns_[k]];
      for (Index i = 0; i < x.rows(); ++i) {
        z(i, k) =
            std::clamp((warp.forward(x(i, columns_[k])) - shift_[k]) / scale_[k], -kBound, kBound);
      }
    }
    return z;
  }

  /// Both samples in these coordinates.
  UNNORM_LAZY TwoSamples transformed(const TwoSamples& samples, int threads) const {
    TwoSamples z((*this)(samples.p), (*this)(samples.q), samples.epsilon, threads);
    z.p_repeats = samples.p_repeats;
    z.q_repeats = samples.q_repeats;
    for (Index k = 0; k < size(); ++k) z.mixing[k] = samples.mixing[columns_[k]];
    return z;
  }

 private:
  template <class>
  friend struct Fields;
  CommonFrame() = default;

  /// The warp for column j of both samples, or the identity unless it makes them much more
  /// Gaussian.
  UNNORM_LAZY static Warp common_warp(const TwoSamples& samples, Index j) {
    constexpr double kSkewed = 0.1;  // a misfit between a Laplace's and an exponential's
    const auto profile = [&](const Eigen::MatrixXd& x) {
      std::vector<double> values(&x(0, j), &x(0, j) + std::min(x.rows(), kProfileRows));
      if (ties_of(x, j) != Ties::coarse) return ColumnProfile(values);
      // No warp spreads a common value, such as 0, so it counts once.
      const std::set<double> distinct(values.begin(), values.end());
      return ColumnProfile({distinct.begin(), distinct.end()});
    };
    const std::array both{profile(samples.p), profile(samples.q)};
    const auto misfit = [&](const Warp& warp) {
      return (normal_misfit(both[0], warp) + normal_misfit(both[1], warp)) / 2;
    };
    const double before = misfit({});
    const double chance = 2.0 / both[0].size() + 2.0 / both[1].size();
    const double to_beat = std::min(before / 3, before - kSkewed - chance);
    if (to_beat <= 0) return {};
    const Warp warp = best_warp(both, {.step = both[0].rounding_step(), .unbounded = true});
    return misfit(warp) < to_beat ? warp : Warp{};
  }

  /// Sets the columns, their shifts and their scales.
  UNNORM_LAZY void select(const Check& check, const TwoSamples& samples, int threads) {
    Moments p = moments(samples.p, threads);
    Moments q = moments(samples.q, threads);
    p.epsilon = q.epsilon = samples.epsilon;
    Moments both = p;
    both.merge(q);
    columns_ = independent_columns(both, Eigen::VectorXd::Ones(samples.p.cols()));
    if (2 * samples.fewer_rows() <= size() + 1) {
      check.refuse("too few rows for ", samples.p.cols(), " columns: the smaller sample has ",
                   samples.fewer_rows(), ", but needs at least 1 + half the number of independent ",
                   "columns; use more rows, or reduce the columns with fit_pca");
    }

    const Eigen::VectorXd p_deviations = p.standard_deviations();
    const Eigen::VectorXd q_deviations = q.standard_deviations();
    const Eigen::VectorXd deviations = both.standard_deviations();
    Eigen::VectorXd continuous = Eigen::VectorXd::Zero(samples.p.cols());
    shift_.clear();
    scale_.clear();
    for (const Index j : columns_) {
      // The narrower sample is the one that needs every digit.
      shift_.push_back(p_deviations[j] < q_deviations[j] ? p.mean[j] : q.mean[j]);
      scale_.push_back(deviations[j]);
      continuous[j] = samples.discrete[j] ? 0 : 1;
    }
    check_spans(check, p, samples.p_repeats, continuous, samples.p_name, samples.q_name);
    check_spans(check, q, samples.q_repeats, continuous, samples.q_name, samples.p_name);
  }

  /// Of the columns marked 1, those that span the rest.
  UNNORM_LAZY static std::vector<Index> independent_columns(const Moments& moments,
                                                            Eigen::VectorXd marked) {
    // Each is preferred to the next by so much that rounding and units do not change the choice.
    for (Index j = 0; j < marked.size(); ++j) marked[j] *= std::pow(0.9, j);
    std::vector<Index> pivots =
        factor_by_rank(moments.correlation(), marked, rounding_noise(moments), moments.count - 1)
            .pivots;
    std::sort(pivots.begin(), pivots.end());
    return pivots;
  }

  UNNORM_LAZY void check_spans(const Check& check, const Moments& sample, double repeats,
                               const Eigen::VectorXd& marked, std::string_view name,
                               std::string_view other) const {
    const std::vector<Index> spanned = independent_columns(sample, marked);
    // With fewer rows than columns, the other sample has to lend its correlations.
    const bool short_of_rows = std::ssize(spanned) >= std::lround(sample.count / repeats) - 1;
    const Eigen::VectorXd deviations = sample.standard_deviations();
    for (const Index j : columns_) {
      if (marked[j] == 0 || std::binary_search(spanned.begin(), spanned.end(), j)) continue;
      if (short_of_rows && deviations[j] > 0) continue;
      check.fail(Cause::degenerate_data, "column ", j,
                 " is constant or determined by other columns in ", name, " but not in ", other,
                 ", so the log-ratio is infinite; drop that column, or add noise to it");
    }
  }

  std::vector<Warp> warps_;  // for each column of the samples
  std::vector<Index> columns_;
  std::vector<double> shift_;
  std::vector<double> scale_;
};

}  // namespace unnorm::detail
