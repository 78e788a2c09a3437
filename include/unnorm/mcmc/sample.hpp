// Draws from a model at given parameters, with its ln Z.
#pragma once

#include <cstdint>

#include "unnorm/core/progress.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// Options of `sample`.
struct SampleOptions {
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called as runs finish, with one's −ln Z; returning false cancels, and no points are returned.
  ProgressCallback progress{};
  /// The standard error of ln Z to aim at. Time grows as its inverse square.
  double tolerance = 0.015;
};

/// The result of `sample`.
template <Real Scalar>
struct Draws {
  Matrix<Scalar> points{};         ///< A draw in each row.
  double log_partition = 0;        ///< ln Z.
  double log_partition_error = 0;  ///< Its standard error, from independent runs.
  /// How many independent draws the chains behind the points were worth, for the mean of the
  /// variable that mixes worst. It is at least the number of points.
  double effective_size = 0;
};

namespace detail {

template <Real Scalar>
Draws<Scalar> sample(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters, Index rows,
                     const SampleOptions& options);

/// Draws from a fitted model, which is guarded. `noise`, unless null, may cover it well enough to
/// draw through. `known` has points where it has mass, or no rows.
template <Real Scalar>
Matrix<Scalar> sample_fit(const Check& check, const AnyModel<Scalar>& model,
                          const Eigen::VectorXd& parameters, const AnyNoise<Scalar>* noise,
                          const Eigen::MatrixXd& known, Index rows, std::uint64_t seed,
                          int threads);

}  // namespace detail

/// So many draws from φ(x; θ) / Z, and ln Z, by annealing many chains from independent variables to
/// the model. Z is taken over the declared support, or else wherever ln φ is defined. Throws
/// FitError if φ does not integrate there, or if the chains do not mix.
template <Model M>
Draws<typename M::Scalar> sample(const M& model, const Eigen::VectorXd& parameters, Index rows,
                                 const SampleOptions& options = {}) {
  return detail::sample<typename M::Scalar>(model, parameters, rows, options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/mcmc/sample_impl.hpp"
#endif
