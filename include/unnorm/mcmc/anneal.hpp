// Draws from any model, and its ln Z, by sequential Monte Carlo. docs/sampling.md has the method.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// The standard error of ln Z that is aimed at by default: a third of 5%, with a little to spare.
inline constexpr double kLogPartitionError = 0.015;

/// What a run has to deliver.
struct AnnealingOptions {
  std::uint64_t seed = 0;
  int threads = 0;
  ProgressCallback progress{};
  Index chains = 0;                ///< At least so many, which are then all kept.
  Index draws = 0;                 ///< Or else, the worth of so many independent draws.
  double tolerance = kInfinity<>;  ///< The standard error of ln Z to aim at.
  bool checked = true;             ///< Whether runs back from the model have to confirm it.
};

/// Independent islands of chains that have reached the model.
template <Real Scalar>
struct Population {
  std::vector<Matrix<Scalar>> islands{};  ///< The points that are kept of each, in random order.
  Eigen::VectorXd weights{};              ///< Of each island, with a sum of 1.
  double log_partition = 0;
  double log_partition_error = kInfinity<>;
  double effective_size = 0;  ///< Of all chains, for the mean of the variable that mixes worst.
  bool cancelled = false;
};

/// For a guarded model with a declared support. `known` has points where the model should have
/// mass, such as its data, or no rows. Throws FitError if φ does not integrate, or if the chains do
/// not mix.
template <Real Scalar>
Population<Scalar> anneal(const Check& check, const AnyModel<Scalar>& model,
                          const Eigen::VectorXd& parameters, const Eigen::MatrixXd& known,
                          const AnnealingOptions& options);

/// So many rows of a population, in random order and without weights.
template <Real Scalar>
Matrix<Scalar> draws_from(const Population<Scalar>& population, Index rows, std::uint64_t seed);

/// Two blocks of draws that began at these rows, and have moved until all that is local about them
/// is new. The model is on a product of domains or on permutations.
template <Real Scalar>
Eigen::MatrixXd replicas_of(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                            const Eigen::MatrixXd& rows, std::uint64_t seed, int threads);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/mcmc/anneal_impl.hpp"
#endif
