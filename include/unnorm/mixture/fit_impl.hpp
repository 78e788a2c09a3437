// A Gaussian mixture by EM. The columns get units that outliers do not move. On a subsample, a
// start is found by splitting components (search.hpp) and, if their number is given, by k-means
// too. EM then runs on all rows from the best start.
#pragma once

#include <tuple>

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/core/map_blocks.hpp"
#include "unnorm/core/on_ranks.hpp"
#include "unnorm/linalg/axes.hpp"
#include "unnorm/mixture/factored.hpp"
#include "unnorm/mixture/fit.hpp"
#include "unnorm/mixture/projection_pursuit.hpp"
#include "unnorm/mixture/search.hpp"
#include "unnorm/mixture/units.hpp"

namespace unnorm {
namespace detail {

/// Lowers each squared spread to its column's variance given the other columns, so that the floor
/// does not blur a direction that is thin only in this basis. A dependent column keeps its spread.
UNNORM_LAZY Eigen::VectorXd conditional_spreads(const WeightedRows& rows,
                                                Eigen::VectorXd squared_spreads, int threads) {
  constexpr double kDependent = 1e-10;  // a hundred times the share that EM adds against rounding
  const Em em(rows, 1e-14 * squared_spreads, threads);
  const GaussianNoise<double> whole =
      em.run(em.from_labels(std::vector<int>(rows.count), 1), 1, 0).mixture.components().front();
  for (Index j = 0; j < rows.cols(); ++j) {
    const double given_others = 1 / whole.inverse_root().col(j).squaredNorm();
    if (given_others < kDependent * std::max(1.0, whole.root().row(j).squaredNorm())) continue;
    squared_spreads[j] = std::min(squared_spreads[j], given_others);
  }
  return squared_spreads;
}

/// Whether most rows belong to components that can be cut, as when k-means has cut across clusters
/// that lie side by side.
UNNORM_LAZY bool cuts_across_clusters(const Em& em, const Em::Mixture& mixture) {
  const auto members = members_of(mixture, em.rows());
  double cut = 0;
  double uncut = 0;
  for (Index k = 0; k < mixture.size() && std::max(cut, uncut) <= 0.5; ++k) {
    const bool can =
        !members[k].empty() && pursue_cut(em.rows().subset(members[k]), mixture.components()[k]);
    (can ? cut : uncut) += mixture.weights()[k];
  }
  return cut > 0.5;
}

/// The best start with k components, by splitting or from k-means. With k = 0, BIC chooses.
UNNORM_LAZY EmState start_mixture(const Em& em, Index k, const GaussianMixtureOptions& options,
                                  Monitor& monitor) {
  // Splitting takes time in proportion to k², and k-means to k. So for many components, splitting
  // waits until k-means has been seen to fail.
  constexpr Index kAlwaysBySplitting = 8;
  constexpr Index kMostBySplitting = 64;
  const WeightedRows& rows = em.rows();
  const auto split_into = [&](Index most) {
    return search_mixture(em, {.most = most,
                               .by_bic = k == 0,
                               .threads = options.threads,
                               .progress = monitor.after(),
                               .find_cut = pursue_cut<>});
  };
  if (k == 0) return split_into(options.max_components);
  EmState best = split_into(k <= kAlwaysBySplitting ? k : 1);
  Eigen::MatrixXd matrix(rows.count, rows.cols());
  Eigen::VectorXd weights(rows.count);
  for (Index b = 0; b < std::ssize(rows.blocks); ++b) {
    store_block(rows.blocks[b], b, matrix);
    store_block(rows.weights[b], b, weights);
  }
  const Points<double> points(matrix, weights, options.threads);
  const auto merit = [&](const EmState& state) {
    return std::tuple(state.mixture.size(), !has_collapsed(em, state.mixture),
                      state.log_likelihood);
  };
  for (int start = 0; k > 1 && start < options.starts && !monitor.cancelled(); ++start) {
    Random random(options.seed, "mixture start", start);
    Lloyd<double> lloyd(points, seed_centers(points, k, random));
    lloyd.run(20, 1e-4);
    std::vector<int> labels(rows.count);
    for (Index i = 0; i < rows.count; ++i) labels[i] = lloyd.label(i);
    EmState state = em.run(em.from_labels(labels, k), 30, 1e-4);
    if (merit(state) > merit(best)) best = std::move(state);
    monitor.report({"starting", start + 1, -best.log_likelihood / rows.total_weight});
  }
  if (k > kAlwaysBySplitting && k <= kMostBySplitting && !monitor.cancelled() &&
      cuts_across_clusters(em, best.mixture)) {
    EmState state = split_into(k);
    if (monitor.cancelled() || merit(state) > merit(best)) best = std::move(state);
  }
  return best;
}

/// Weights, means and covariances in the caller's units, by falling weight.
UNNORM_LAZY GaussianMixtureFit in_callers_units(const Em::Mixture& mixture,
                                                const MixtureUnits& units) {
  const std::vector<Index> order = falling_order(mixture.weights());
  GaussianMixtureFit fit{mixture.weights(), Eigen::MatrixXd(mixture.size(), mixture.dimension())};
  for (Index k = 0; k < mixture.size(); ++k) {
    const GaussianNoise<double>& component = mixture.components()[order[k]];
    fit.weights[k] = mixture.weights()[order[k]];
    Eigen::MatrixXd& covariance = fit.covariances.emplace_back(component.covariance());
    for (Index j = 0; j < covariance.cols(); ++j) {
      fit.means(k, j) = units.shift[j] + units.scale[j] * component.mean()[j];
      covariance.col(j) = covariance.col(j).cwiseProduct(units.scale) * units.scale[j];
      if (covariance(j, j) > 1e-308 && is_finite(covariance(j, j))) continue;
      Check("fit_gaussian_mixture")
          .fail(Cause::precision_lost, "column ", j, " of X has a spread of ", units.scale[j],
                ", whose square a double cannot hold; change its units");
    }
  }
  return fit;
}

/// pick(responsibilities, log-densities) for each block of X.
template <class Result, class Pick>
Result score_rows(std::string_view caller, const GaussianMixtureFit& fit, const DataView& X,
                  Index columns, int threads, const Pick& pick) {
  constexpr double kShrink = 0x1p-64;
  constexpr int kMostMoves = 33;  // kShrink to this power spans all doubles
  Check(caller).data_with_columns("X", X, fit.means.cols(), threads);
  const auto factored = FactoredMixture::of(fit);
  const GaussianMixtureNoise<double>& mixture = factored->noise;
  return map_blocks<Result, double>(X, columns, threads, [&](Block<double>& points, Index rows) {
    Block<double> shares;
    Column<double> log_densities;
    mixture.responsibilities(points, shares, log_densities, rows);
    // Where squared distances overflow, the component that is widest towards a row has all of it.
    // That still holds when the row is moved in along its line until they do not.
    Column<double> moved = log_densities;
    for (int move = 0; move < kMostMoves && !all_finite(moved.data(), rows); ++move) {
      for (Index i = 0; i < rows; ++i) {
        if (is_finite(moved[i])) continue;
        log_densities[i] = -kInfinity<>;
        points.row(i) = fit.means.row(0) + (kShrink * points.row(i) - kShrink * fit.means.row(0));
      }
      mixture.responsibilities(points, shares, moved, rows);
    }
    return pick(std::move(shares), log_densities, rows);
  });
}

/// Searches on a sample, and then runs EM on the rows of all ranks.
UNNORM_LAZY GaussianMixtureFit mixture_of_rows(const Check& check, const DataView& X, Index k,
                                               const GaussianMixtureOptions& options) {
  check.data("X", X, options.threads);
  check.that(X.cols() <= 4096, "the number of columns of X", X.cols(), "at most 4096");
  check.that(0 <= k && k <= X.total_rows(), "k", k, "between 0 and the number of rows, ",
             X.total_rows());
  const Index most = std::min<Index>(10'000, (Index{1} << 28) / (X.cols() * X.cols()));  // 2 GB
  check.that(k <= most, "k", k, "at most ", most, " with ", X.cols(), " columns");
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.positive("options.covariance_floor", options.covariance_floor);
  check.positive("options.max_components", static_cast<double>(options.max_components));
  check.between("options.starts", options.starts, 1, 10'000);
  check.weights("options.weights", options.weights, X.rows(), X.part());
  const SerialEigen serial;

  const Index enough = std::max<Index>(8192, 10 * std::max<Index>(k, 8) * X.cols());
  Random random(options.seed, "mixture rows");
  const std::vector<Index> present = present_rows(options.weights, X.rows());
  const std::vector<Index> sampled = resample(options.weights, X.rows(), enough, random, X.part());
  const MixtureUnits units(X, present, X.gather_all(sampled));
  const double samples = sample_count(options.weights, X);
  const double total = options.weights.size() > 0 || X.part().weighted
                           ? X.ranks().reduced(options.weights.sum())
                           : samples;
  const WeightedRows all = units.rows(X, present, options.weights, total / samples);
  const WeightedRows searched =
      X.ranks().total(all.count) <= enough
          ? units.all_rows(X, present, options.weights, total / samples)
          : units.all_rows(X, units.with_outliers(X, present, sampled), {}, 1);
  const Eigen::VectorXd floor =
      options.covariance_floor *
      conditional_spreads(searched, units.squared_spread, options.threads);
  const Em search(searched, floor, options.threads, true);
  Monitor monitor(options.progress);
  const EmState start = start_mixture(search, k, options, monitor);
  EmState end = Em(all, floor, options.threads)
                    .run(start.mixture, options.max_iterations, options.tolerance, monitor.after());
  for (const double scale : units.scale) end.log_likelihood -= samples * std::log(scale);
  end.log_likelihood *= total / samples;

  GaussianMixtureFit fit = in_callers_units(end.mixture, units);
  fit.factored = FactoredMixture::of(fit);
  fit.labels = fit.predict(X, options.threads);
  fit.log_likelihood = end.log_likelihood;
  fit.bic = mixture_bic(end, total);
  fit.summary = {end.status, end.iterations, end.mixture.size()};
  return fit;
}

}  // namespace detail

template <class>
Eigen::MatrixXd GaussianMixtureFit::sample(Index rows, std::uint64_t seed, int threads) const {
  detail::Check("GaussianMixtureFit::sample").that(rows >= 0, "rows", rows, "at least 0");
  return unnorm::sample(noise(), rows, seed, threads);
}

template <class>
Eigen::VectorXd GaussianMixtureFit::log_density(const DataView& X, int threads) const {
  return detail::score_rows<Eigen::VectorXd>(
      "GaussianMixtureFit::log_density", *this, X, 1, threads,
      [](const auto&, const auto& logs, Index) { return logs; });
}

template <class>
Eigen::MatrixXd GaussianMixtureFit::responsibilities(const DataView& X, int threads) const {
  return detail::score_rows<Eigen::MatrixXd>(
      "GaussianMixtureFit::responsibilities", *this, X, weights.size(), threads,
      [](auto shares, const auto&, Index) { return shares; });
}

template <class>
Eigen::VectorXi GaussianMixtureFit::predict(const DataView& X, int threads) const {
  const auto likeliest = [](const Block<double>& shares, const Column<double>&, Index rows) {
    Column<int> best = Column<int>::Zero();
    for (Index i = 0; i < rows; ++i) shares.row(i).maxCoeff(&best[i]);
    return best;
  };
  return detail::score_rows<Eigen::VectorXi>("GaussianMixtureFit::predict", *this, X, 1, threads,
                                             likeliest);
}

template <class>
GaussianMixtureFit fit_gaussian_mixture(const DataView& X, Index k,
                                        const GaussianMixtureOptions& options) {
  const detail::Check check("fit_gaussian_mixture");
  return detail::on_ranks(options, [&](GaussianMixtureOptions& own, const Ranks& ranks) {
    return detail::mixture_of_rows(check, detail::spread_rows(check, X, ranks, &own.weights), k,
                                   own);
  });
}

}  // namespace unnorm
