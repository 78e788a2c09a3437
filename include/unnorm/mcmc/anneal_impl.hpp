// Sets up the target of a run: its coordinates, its modes, and marginals that cover them.
#pragma once

#include <iterator>
#include <utility>
#include <vector>

#include "unnorm/engine/charted_model.hpp"
#include "unnorm/engine/integrability.hpp"
#include "unnorm/mcmc/anneal.hpp"
#include "unnorm/mcmc/explorer.hpp"
#include "unnorm/mcmc/islands.hpp"
#include "unnorm/mcmc/modes.hpp"
#include "unnorm/noise/permutation.hpp"

namespace unnorm::detail {

/// The target whose marginals lie around these points.
template <Real Scalar>
Target<Scalar> target_around(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                             const Eigen::MatrixXd& points, const Block<double>& typical) {
  const Vector<Scalar> theta = parameters.head(model.parameter_count()).template cast<Scalar>();
  const std::vector<Domain> domains =
      apparent_domains<Scalar>(model, theta, typical.cast<Scalar>());
  return {model, parameters,
          domains.empty() ? std::vector<Marginal>() : marginals_around(points, domains)};
}

/// Points at the modes of a model in free coordinates. A sum is explored term by term.
template <Real Scalar>
Eigen::MatrixXd explore(const Check& check, const AnyModel<Scalar>& model,
                        const Eigen::VectorXd& parameters, std::uint64_t seed) {
  auto terms = model.summands(parameters);
  if (terms.empty()) terms.emplace_back(model, parameters);
  Eigen::MatrixXd all(0, model.dimension());
  for (const auto& [term, own] : terms) {
    const Eigen::MatrixXd points =
        Explorer<Scalar>(guarded(term, model.support()), own, seed).from_everywhere();
    if (points.rows() == 0) {
      check.fail(Cause::no_start, "ln φ is not finite at any point that was tried; declare the ",
                 "set that the model lives on with with_support");
    }
    all.conservativeResize(all.rows() + points.rows(), Eigen::NoChange);
    all.bottomRows(points.rows()) = points;
  }
  return all;
}

/// One run, from marginals around these points.
template <Real Scalar>
Population<Scalar> anneal_around(const Check& check, const AnyModel<Scalar>& model,
                                 const Eigen::VectorXd& parameters, const Eigen::MatrixXd& points,
                                 const AnnealingOptions& options) {
  const Block<double> typical = block_of(points);
  const Target<Scalar> target = target_around(model, parameters, points, typical);
  return Islands<Scalar>(check, target, typical.cast<Scalar>(), options).run();
}

/// A run in the cell of each mode, and their sum.
template <Real Scalar>
Population<Scalar> anneal_modes(const Check& check, const AnyModel<Scalar>& model,
                                const Eigen::VectorXd& parameters,
                                const std::vector<Eigen::MatrixXd>& modes,
                                AnnealingOptions options) {
  std::vector<Population<Scalar>> parts;
  Eigen::VectorXd logs(modes.size());
  for (Index k = 0; k < logs.size(); ++k) {
    options.seed = Random(options.seed, "mode").bits();
    parts.push_back(anneal_around<Scalar>(check, CellModel<Scalar>(model, modes, k), parameters,
                                          modes[k], options));
    if (parts[k].cancelled) return parts[k];
    logs[k] = parts[k].log_partition;
  }
  Population<Scalar> all{{}, {}, log_sum_exp(logs), 0, kInfinity<>};
  for (Population<Scalar>& part : parts) {
    const double share = std::exp(part.log_partition - all.log_partition);
    std::ranges::move(part.islands, std::back_inserter(all.islands));
    all.weights.conservativeResize(std::ssize(all.islands));
    all.weights.tail(part.weights.size()) = share * part.weights;
    all.log_partition_error = std::hypot(all.log_partition_error, share * part.log_partition_error);
    all.effective_size = std::min(all.effective_size, part.effective_size / share);
  }
  return all;
}

/// For a model in free coordinates.
template <Real Scalar>
Population<Scalar> anneal_free(const Check& check, const AnyModel<Scalar>& model,
                               const Eigen::VectorXd& parameters, Eigen::MatrixXd points,
                               const AnnealingOptions& options) {
  const std::vector<Domain> domains = domains_of(model.support());
  if (points.rows() == 0 && domains.empty()) {
    points = sample(
        PermutationNoise<double>(model.dimension(), std::get<Permutations>(model.support()).first),
        kBlockRows, options.seed, 1);
  } else if (points.rows() == 0) {
    points = explore(check, model, parameters, options.seed);
  }
  const Block<double> typical = block_of(points);
  check_integrates(check, model, parameters, typical);
  if (std::ranges::any_of(domains, [](const Domain& domain) { return !domain.discrete; })) {
    const auto modes = separate_modes(model, parameters, typical, options.seed, options.threads);
    try {
      if (modes.size() > 1) return anneal_modes(check, model, parameters, modes, options);
    } catch (const FitError&) {
      // What looked like modes may be parts of one bent ridge, which tempering covers whole.
      return anneal_around(check, model, parameters, points, options);
    }
  }
  return anneal_around(check, model, parameters, points, options);
}

template <Real Scalar>
Population<Scalar> anneal(const Check& check, const AnyModel<Scalar>& model,
                          const Eigen::VectorXd& parameters, const Eigen::MatrixXd& known,
                          const AnnealingOptions& options) {
  const SerialEigen serial;
  const Support support = model.support();
  Random random(options.seed, "chart");
  const bool charted = Chart::exists(support) && known.rows() > 0;
  Population<Scalar> population =
      anneal_free(check, in_free_coordinates(model), parameters,
                  charted ? Chart(support).from_support(known, random) : known, options);
  if (!Chart::exists(support)) return population;
  const auto on_support = [chart = Chart(support)](const Block<Scalar>& u) {
    Block<Scalar> x;
    Column<Scalar> log_volume;
    chart.to_support(u, x, log_volume);
    return x;
  };
  for (Matrix<Scalar>& island : population.islands) {
    island = map_blocks<Matrix<Scalar>, Scalar>(island, model.dimension(), 1, on_support);
  }
  return population;
}

template <Real Scalar>
Matrix<Scalar> draws_from(const Population<Scalar>& population, Index rows, std::uint64_t seed) {
  Random random(seed, "draws");
  const auto islands = std::ssize(population.islands);
  std::vector<Index> from = resample(
      Eigen::VectorXd(population.weights * static_cast<double>(rows + 1)), islands, rows, random);
  from.resize(rows, from.empty() ? 0 : from.back());  // rounding may have lost the last
  random.shuffle(from);
  Matrix<Scalar> draws(rows, population.islands[0].cols());
  std::vector<Index> used(islands);
  for (Index i = 0; i < rows; ++i) {
    const Matrix<Scalar>& island = population.islands[from[i]];
    draws.row(i) = island.row(used[from[i]]++ % island.rows());
  }
  return draws;
}

template <Real Scalar>
Eigen::MatrixXd replicas_of(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                            const Eigen::MatrixXd& rows, std::uint64_t seed, int threads) {
  constexpr Index kBlocks = 2;
  constexpr int kLeastRounds = 16;
  const Block<double> typical = block_of(rows);
  const Target<Scalar> target = target_around(model, parameters, rows, typical);
  Eigen::MatrixXd replicas(kBlocks * kBlockRows, rows.cols());
  parallel_for(kBlocks, threads, [&](Index b, int) {
    Chains<Scalar> chains(target, Random(seed, "replicas", b));
    chains.place(typical.cast<Scalar>());
    const Tuning<Scalar> tuning = Tuner<Scalar>(chains).tune(1);
    Moves<Scalar> moves(chains);
    for (int round = 0; round < kLeastRounds + 2 * tuning.correlation_time; ++round) {
      moves.round(1, tuning);
    }
    store_block(chains.position.x, b, replicas);
  });
  return replicas;
}

}  // namespace unnorm::detail
