// NCE whose noise is the model itself (Geyer and Thompson, 1992; Gutmann and Hyvärinen, 2012).
// Against ν draws of the model for each row, the variance is 1 + 1/ν times that of maximum
// likelihood, in any number of variables. Draws at θ₀ say little about a distant θ, so each round
// moves θ only as far as they still cover the model, and draws again there.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/engine/importance.hpp"
#include "unnorm/engine/integrability.hpp"
#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/engine/solve.hpp"
#include "unnorm/mcmc/anneal.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm::detail {

/// One such fit of a guarded model. Its arguments must outlive it.
template <Real Scalar>
class OwnSamples {
 public:
  OwnSamples(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
             const NceOptions& options)
      : check_(check),
        model_(model),
        X_(X),
        options_(options),
        monitor_(options.progress),
        rows_(pilot_rows(X, options.weights, options.seed)),
        chains_(chain_count()),
        overfit_(std::min(
            1.0, static_cast<double>(model.parameter_count()) / static_cast<double>(chains_))) {}

  NceFit<AnyModel<Scalar>> fit(Eigen::VectorXd theta) {
    constexpr int kMostRounds = 40;
    constexpr int kMostRefuted = 4;
    // The errors of this noise and of the last both move θ, which costs some share even at the
    // truth.
    const double attainable = std::exp(-2 * overfit_);
    int refuted = 0;
    for (bool is_near = true; round_ < kMostRounds && refuted < kMostRefuted; ++round_) {
      const Population<Scalar> noise = anneal_at(theta, is_near ? chains_ : chains_ / 4);
      if (noise.cancelled) return cancelled(theta, noise.log_partition);
      NoiseSampler<Scalar> sampler(check_, as_noise(noise, theta), {}, 0, options_.threads);
      const Problem<Scalar> problem{check_, model_, sampler, logistic<Scalar>};
      Solution<Scalar> found = search(problem, with_constant(theta, -noise.log_partition));
      if (monitor_.cancelled()) return cancelled(found.parameters(), noise.log_partition);
      const double share = importance(found.contrast, found.minimum.x).effective_share;
      if (is_near && share >= 0.8 * attainable) {
        if (auto result = confirmed(problem, sampler, found)) return std::move(*result);
        ++refuted;
      }
      const double step = trusted_step(found, 0.1 * attainable);
      theta += step * (found.parameters() - theta);
      is_near = step == 1;
    }
    check_.fail(Cause::not_mixed, "θ did not settle in ", round_, " rounds of drawing from ",
                "the model, whose draws may jump between phases that are all unlike the data; ",
                "set options.l2, or use fit_pseudolikelihood, which needs no draws");
  }

 private:
  /// With ν = 12 the variance is within about a tenth of the least. Many parameters need many
  /// points whatever the rows, and very many rows make do with fewer.
  Index chain_count() const {
    constexpr double kMostNumbers = 0x1p27;  // 1 GB in double
    constexpr double kLeast = 32 * kBlockRows;
    const double samples = std::min(sample_count(options_.weights, X_),
                                    std::max(16.0 * static_cast<double>(X_.total_rows()), 0x1p16));
    if (options_.noise_ratio > 0)
      return noise_count(check_, options_.noise_ratio, samples, X_.cols(), X_.ranks().size());
    const double wanted =
        std::max({12 * samples, 2 * static_cast<double>(model_.parameter_count()), kLeast});
    return std::lround(std::min(wanted, std::max(2 * samples, kMostNumbers * X_.ranks().size() /
                                                                  static_cast<double>(X_.cols()))));
  }

  /// With no chains asked for, the run is for ln Z, and is independent of all noise.
  Population<Scalar> anneal_at(const Eigen::VectorXd& theta, Index chains) {
    if (chains > 0 && X_.part().is_spread()) return anneal_on_ranks(theta, chains);
    Random seeds(options_.seed, chains > 0 ? "own samples" : "normaliser", round_);
    return anneal(check_, model_, theta, rows_,
                  {seeds.bits(), options_.threads, monitor_.after(), chains, 0,
                   chains > 0 ? kInfinity<> : kLogPartitionError, /*checked=*/chains == 0});
  }

  /// Each rank anneals its share of the chains, and then weighs them by its estimate of Z. Their
  /// steps differ, so they report only at the end.
  Population<Scalar> anneal_on_ranks(const Eigen::VectorXd& theta, Index chains) {
    const Ranks& ranks = X_.ranks();
    const std::uint64_t seed =
        Random(options_.seed, "own samples", round_ * ranks.size() + ranks.rank()).bits();
    Population<Scalar> own;
    ranks.any(false);  // A rank that has failed by now would not reach the end of `together`.
    ranks.together([&] {
      own = anneal(check_, model_, theta, rows_,
                   {.seed = seed,
                    .threads = options_.threads,
                    .chains = (chains - 1) / ranks.size() + 1,
                    .checked = false});
    });
    const double top = ranks.reduced(own.log_partition, Reduction::max);
    const double relative = std::exp(own.log_partition - top);
    const double mean = ranks.reduced(relative * static_cast<double>(own.islands.size())) /
                        static_cast<double>(ranks.total(std::ssize(own.islands)));
    own.weights *= relative / mean;
    own.log_partition = top + std::log(mean);
    own.cancelled = !monitor_.report({"annealing", round_, 0});
    return own;
  }

  NoiseSamples<Scalar> as_noise(const Population<Scalar>& population,
                                const Eigen::VectorXd& theta) const {
    const auto islands = std::ssize(population.islands);
    const Vector<Scalar>& parameters = theta.cast<Scalar>();
    PointSet<Scalar> set(islands * kBlockRows);
    set.in_groups = true;
    set.weights.resize(islands);
    parallel_for(islands, options_.threads, [&](Index b, int) {
      typename AnyModel<Scalar>::Workspace workspace;
      set.points[b] = population.islands[b];
      model_.log_density(parameters, set.points[b], set.log_noise[b], workspace);
      set.log_noise[b] -= static_cast<Scalar>(population.log_partition);
      set.weights[b].setConstant(static_cast<Scalar>(population.weights[b] * islands));
      // A chart may round a point onto an edge, where φ is 0. It is then absent.
      for (Scalar& value : set.log_noise[b]) value = is_finite(value) ? value : kInfinity<Scalar>;
    });
    const Vector<Scalar> at_data =
        fitted_log_density(check_, model_, theta, population.log_partition, X_, options_.threads);
    return {shared(std::move(set)), X_.cols(), at_data.template cast<double>(),
            "draws from the model"};
  }

  /// Where the noise is too far away the loss has no optimum, so a long search is not pursued.
  Solution<Scalar> search(const Problem<Scalar>& problem, Eigen::VectorXd start) {
    constexpr int kMostIterations = 200;
    NceOptions from_there = options_;
    from_there.start = std::move(start);
    from_there.starts = 1;
    from_there.progress = monitor_.after(iterations_);
    from_there.max_iterations = std::min(options_.max_iterations, kMostIterations);
    Solution<Scalar> found = find_optimum(problem, X_, from_there);
    if (found.minimum.summary.status == Status::iteration_limit &&
        options_.max_iterations > kMostIterations &&
        importance(found.contrast, found.minimum.x).effective_share > 0.1) {
      from_there.start = found.minimum.x;
      from_there.max_iterations = options_.max_iterations - kMostIterations;
      from_there.progress = monitor_.after(iterations_ += kMostIterations);
      found.minimum = find_optimum(problem, X_, from_there).minimum;
      found.at_minimum = found.contrast.evaluate(found.minimum.x, false);
    }
    found.minimum.summary.iterations = iterations_ += found.minimum.summary.iterations;
    return found;
  }

  /// The share of the way to the optimum over which the noise keeps this effective share, and φ its
  /// integral.
  double trusted_step(const Solution<Scalar>& found, double least_share) const {
    const Block<double> typical = typical_points(found.contrast.data());
    double step = 1;
    for (; step > 1e-6; step *= 0.7) {
      const Eigen::VectorXd x = found.start + step * (found.minimum.x - found.start);
      if (importance(found.contrast, x).effective_share >= least_share &&
          integrates(model_, x, typical)) {
        break;
      }
    }
    return step;
  }

  /// The fit, unless an independent run at its θ finds mass that the noise did not have.
  std::optional<NceFit<AnyModel<Scalar>>> confirmed(const Problem<Scalar>& problem,
                                                    const NoiseSampler<Scalar>& sampler,
                                                    Solution<Scalar>& found) {
    constexpr double kMostGap = 0.3;  // beyond the errors of both, as a quarter of the mass makes
    diagnose(problem, options_, X_, found);
    const Population<Scalar> fresh = anneal_at(found.parameters(), 0);
    if (fresh.cancelled) return cancelled(found.parameters(), fresh.log_partition);
    const double constant = found.minimum.x[found.minimum.x.size() - 1];
    const double through_noise = importance(found.contrast, found.minimum.x).log_mean - constant;
    // θ was fitted to lower φ at the noise points, so they give a ln Z that is too low by
    // `overfit_`.
    if (fresh.log_partition - through_noise > kMostGap + overfit_ + 6 * fresh.log_partition_error) {
      return std::nullopt;
    }
    NceOptions used = options_;
    used.noise_ratio = found.contrast.batch.noise_ratio();
    used.progress = nullptr;
    return NceFit<AnyModel<Scalar>>{
        model_,
        found.parameters(),
        fresh.log_partition,
        {found.minimum.summary, sampler.name(), used.noise_ratio, found.at_minimum.overlap,
         describe(model_.support()), true, found.unbounded, fresh.log_partition_error},
        sampler.noise(),
        std::move(used),
        model_.support()};
  }

  NceFit<AnyModel<Scalar>> cancelled(const Eigen::VectorXd& theta, double log_partition) const {
    NceFit<AnyModel<Scalar>> fit{model_, theta, log_partition};
    fit.summary.status = Status::cancelled;
    fit.summary.iterations = iterations_;
    fit.support = model_.support();
    return fit;
  }

  SerialEigen serial_;
  Check check_;
  const AnyModel<Scalar>& model_;
  const DataView& X_;
  const NceOptions& options_;
  Monitor monitor_;
  Eigen::MatrixXd rows_;
  Index chains_;
  double overfit_;  // the parameters for each chain
  int round_ = 0;
  int iterations_ = 0;
};

}  // namespace unnorm::detail
