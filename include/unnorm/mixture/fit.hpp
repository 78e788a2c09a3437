// A Gaussian mixture from end to end: units, a search on a subsample, and EM on all rows.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/mixture/result.hpp"
#include "unnorm/mixture/search.hpp"
#include "unnorm/mixture/units.hpp"

namespace unnorm {
namespace detail {

/// Lowers each squared spread to its column's variance given the other columns, so that the floor
/// does not blur a direction that is thin only in this basis. A dependent column keeps its spread.
UNNORM_LAZY Eigen::VectorXd own_spreads(const WeightedRows& rows, Eigen::VectorXd squared_spreads,
                                        int threads) {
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

/// The best start with k components, by splitting or from k-means.
UNNORM_LAZY EmState start_mixture(const Em& em, Index k, const GaussianMixtureOptions& options) {
  // Splitting takes time in proportion to k², and k-means to k. So for many components, splitting
  // waits until k-means has been seen to fail.
  constexpr Index kAlwaysBySplitting = 8;
  constexpr Index kMostBySplitting = 64;
  const WeightedRows& rows = em.rows();
  const auto split_into = [&](Index most) {
    return search_mixture(
        em,
        {.most = most, .by_bic = false, .threads = options.threads, .progress = options.progress});
  };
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
  for (int start = 0; k > 1 && start < options.starts && best.status != Status::cancelled;
       ++start) {
    Random random(options.seed, "mixture start", start);
    Lloyd<double> lloyd(points, seed_centers(points, k, random));
    lloyd.run(20, 1e-4);
    std::vector<int> labels(rows.count);
    for (Index i = 0; i < rows.count; ++i) labels[i] = lloyd.label(i);
    EmState state = em.run(em.from_labels(labels, k), 30, 1e-4);
    if (merit(state) > merit(best)) best = std::move(state);
    const Progress now{"starting", start + 1, -best.log_likelihood / rows.total_weight};
    if (options.progress && !options.progress(now)) best.status = Status::cancelled;
  }
  if (k > kAlwaysBySplitting && k <= kMostBySplitting && best.status != Status::cancelled &&
      cuts_across_clusters(em, best.mixture)) {
    EmState state = split_into(k);
    if (state.status == Status::cancelled || merit(state) > merit(best)) best = std::move(state);
  }
  return best;
}

/// Weights, means and covariances in the caller's units, by falling weight.
UNNORM_LAZY GaussianMixtureFit in_callers_units(const Em::Mixture& mixture,
                                                const MixtureUnits& units) {
  std::vector<Index> order(mixture.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return mixture.weights()[a] > mixture.weights()[b]; });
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

}  // namespace detail

/// Fits a mixture of k Gaussians with full covariances by maximum likelihood. With k = 0, their
/// number is chosen by the Bayesian information criterion.
UNNORM_LAZY GaussianMixtureFit fit_gaussian_mixture(const DataView& X, Index k = 0,
                                                    const GaussianMixtureOptions& options = {}) {
  const detail::Check check("fit_gaussian_mixture");
  check.data("X", X, options.threads);
  check.that(X.cols() <= 4096, "the number of columns of X", X.cols(), "at most 4096");
  check.that(0 <= k && k <= X.rows(), "k", k, "between 0 and the number of rows, ", X.rows());
  const Index most = std::min<Index>(10'000, (Index{1} << 28) / (X.cols() * X.cols()));  // 2 GB
  check.that(k <= most, "k", k, "at most ", most, " with ", X.cols(), " columns");
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.positive("options.covariance_floor", options.covariance_floor);
  check.positive("options.max_components", static_cast<double>(options.max_components));
  check.between("options.starts", options.starts, 1, 10'000);
  check.weights("options.weights", options.weights, X.rows());
  const detail::SerialEigen serial;

  const Index enough = std::max<Index>(8192, 10 * std::max<Index>(k, 8) * X.cols());
  Random random(options.seed, "mixture rows");
  const std::vector<Index> present = detail::present_rows(options.weights, X.rows());
  const std::vector<Index> sampled = detail::resample(options.weights, X.rows(), enough, random);
  const detail::MixtureUnits units(X, present, sampled);
  const double samples = detail::sample_count(options.weights, X.rows());
  const double total = options.weights.size() > 0 ? options.weights.sum() : samples;
  const detail::WeightedRows all = units.rows(X, present, options.weights, total / samples);
  const detail::WeightedRows some = units.rows(
      X, all.count <= enough ? sampled : units.with_outliers(X, present, sampled), {}, 1);

  const detail::WeightedRows& searched = all.count <= enough ? all : some;
  const Eigen::VectorXd floor =
      options.covariance_floor *
      detail::own_spreads(searched, units.squared_spread, options.threads);
  const detail::Em search(searched, floor, options.threads, true);
  const detail::EmState start =
      k > 0 ? detail::start_mixture(search, k, options)
            : detail::search_mixture(search, {.most = options.max_components,
                                              .threads = options.threads,
                                              .progress = options.progress});
  const bool cancelled = start.status == Status::cancelled;
  detail::EmState end = detail::Em(all, floor, options.threads)
                            .run(start.mixture, cancelled ? 0 : options.max_iterations,
                                 options.tolerance, cancelled ? nullptr : options.progress);
  for (const double scale : units.scale) end.log_likelihood -= samples * std::log(scale);
  end.log_likelihood *= total / samples;

  GaussianMixtureFit fit = detail::in_callers_units(end.mixture, units);
  fit.labels = fit.predict(X, options.threads);
  fit.log_likelihood = end.log_likelihood;
  fit.bic = detail::mixture_bic(end, total);
  fit.summary = {cancelled ? Status::cancelled : end.status, end.iterations, end.mixture.size()};
  return fit;
}

}  // namespace unnorm
