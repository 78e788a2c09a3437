// Draws from any model, and its ln Z, by sequential Monte Carlo. docs/sampling.md has the method.
#pragma once

#include <cstdint>

#include "unnorm/mcmc/population.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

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
