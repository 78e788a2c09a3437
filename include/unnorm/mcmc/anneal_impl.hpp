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

/// The known points, and others at the modes of a model in free coordinates. Those lower than most
/// of the known ones are left out.
template <Real Scalar>
Eigen::MatrixXd explore(const Check& check, const AnyModel<Scalar>& model,
                        const Eigen::VectorXd& parameters, Eigen::MatrixXd known,
                        const AnnealingOptions& options) {
  const auto heights = [&](const Eigen::MatrixXd& points) -> Eigen::VectorXd {
    return fitted_log_density(check, model, parameters, 0, points, 1).template cast<double>();
  };
  double lowest = -kInfinity<>;
  if (known.rows() > 0) lowest = ColumnProfile(heights(known), 0).quantile(0.05);
  known.conservativeResize(known.rows(), model.dimension());
  const std::vector<AnyModel<Scalar>> guides = model.guides();
  std::vector<Eigen::MatrixXd> searches(1 + guides.size());
  parallel_for(std::ssize(searches), options.threads, [&](Index k, int) {
    Eigen::MatrixXd& found = searches[k];
    found = Explorer<Scalar>(k > 0 ? guarded(guides[k - 1], model.support()) : model, parameters,
                             options.seed)
                .from_everywhere();
    if (k == 0 || found.rows() == 0) return;
    found = Explorer<Scalar>(model, parameters, options.seed)
                .from(block_of(found).template cast<Scalar>());
  });
  std::erase_if(searches, [](const Eigen::MatrixXd& found) { return found.rows() == 0; });
  for (const Eigen::MatrixXd& found : searches) {
    lowest = std::max(lowest, heights(found).maxCoeff() - negligible_depth(model.dimension()));
  }
  for (const Eigen::MatrixXd& found : searches) {
    const Eigen::VectorXd high = (heights(found).array() > lowest).template cast<double>();
    const Eigen::MatrixXd kept = DataView(found).gather<double>(present_rows(high, found.rows()));
    known.conservativeResize(known.rows() + kept.rows(), Eigen::NoChange);
    known.bottomRows(kept.rows()) = kept;
  }
  if (known.rows() > 0) return known;
  check.fail(Cause::no_start, "ln φ is not finite at any point that was tried; declare the set ",
             "that the model lives on with with_support");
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

/// The population of a sum of so many parts, where run(k, options) gives that of part k.
template <Real Scalar, class Run>
Population<Scalar> anneal_parts(Index count, AnnealingOptions options, const Run& run) {
  std::vector<Population<Scalar>> parts;
  Eigen::VectorXd logs(count);
  for (Index k = 0; k < count; ++k) {
    options.seed = Random(options.seed, "part").bits();
    parts.push_back(run(k, options));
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
  // The marginals of other variables cover all their values, whatever points are known.
  const auto has_scale = [](const Domain& domain) {
    return !domain.periodic && !Marginal(domain).is_listed();
  };
  if (points.rows() == 0 && domains.empty()) {
    points = sample(
        PermutationNoise<double>(model.dimension(), std::get<Permutations>(model.support()).first),
        kBlockRows, options.seed, 1);
  } else if (points.rows() == 0 || std::ranges::any_of(domains, has_scale)) {
    points = explore(check, model, parameters, std::move(points), options);
  }
  const Block<double> typical = block_of(points);
  check_conditionals(check, model, parameters, typical);
  check_integrates(check, model, parameters, typical);
  if (std::ranges::any_of(domains, [](const Domain& domain) { return !domain.discrete; })) {
    const auto modes = separate_modes(model, parameters, typical, options.seed, options.threads);
    const auto in_cell = [&](Index k, const AnnealingOptions& own) {
      return anneal_around<Scalar>(check, CellModel<Scalar>(model, modes, k), parameters, modes[k],
                                   own);
    };
    try {
      if (modes.size() > 1 && cells_hold_modes(model, parameters, modes)) {
        return anneal_parts<Scalar>(std::ssize(modes), options, in_cell);
      }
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
  if (const auto terms = model.summands(parameters); !terms.empty()) {
    return anneal_parts<Scalar>(
        std::ssize(terms), options, [&](Index k, const AnnealingOptions& own) {
          Population<Scalar> part =
              anneal(check, guarded(terms[k].model, support), terms[k].parameters, {}, own);
          part.log_partition += terms[k].log_factor;
          return part;
        });
  }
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
