// Normalising flows: the result and the entry point.
#pragma once

#include "unnorm/flow/options.hpp"
#include "unnorm/noise/flow.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// An invertible map from the data to independent standard normal variables, and so a density.
template <Real Scalar>
struct FlowFit {
  FlowNoise<Scalar> density;  ///< The flow itself.
  Summary summary{};          ///< Its losses are minus the mean log-density of the held-out rows.
  int threads = 0;            ///< For the functions below.

  /// The normalised log-density of each row of X.
  Vector<Scalar> log_density(const DataView& X) const;
  /// So many independent draws, a row each. The seed fixes them, whatever the number of threads.
  Matrix<Scalar> sample(Index rows, std::uint64_t seed = 0) const {
    return unnorm::sample(density, rows, seed, threads);
  }
  /// The normal variables z of each row of X. Each zⱼ depends on the columns up to j.
  Matrix<Scalar> transform(const DataView& X) const;
  /// The rows that have these normal variables.
  Matrix<Scalar> inverse_transform(const DataView& Z) const;
  /// The flow as a Noise, for any model.
  FlowNoise<Scalar> noise() const { return density; }
};

namespace detail {

class RowSplit;

/// A flow, and how its training went.
struct TrainedFlow {
  Flow flow;
  Summary summary;
};

/// Fits a flow to the training rows of X, from `start` unless that is null, in at most so many
/// steps.
UNNORM_LAZY TrainedFlow train_flow(const Check& check, const DataView& X, RowSplit& split,
                                   const FlowOptions& options, const Flow* start = nullptr,
                                   int max_steps = std::numeric_limits<int>::max());

UNNORM_LAZY TrainedFlow fit_flow(const DataView& X, const FlowOptions& options);

}  // namespace detail

/// Learns the density of continuous variables by maximum likelihood, until that of held-out rows
/// stops rising. Constant, discrete and dependent columns have no density, and are refused.
template <class Derived>
auto fit_flow(const Eigen::DenseBase<Derived>& X, const FlowOptions& options = {}) {
  using Scalar = std::remove_const_t<typename Derived::Scalar>;
  detail::TrainedFlow found = detail::fit_flow(X, options);
  return FlowFit<Scalar>{FlowNoise<Scalar>(std::move(found.flow)), found.summary, options.threads};
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/flow/fit_impl.hpp"
#include "unnorm/flow/transform_impl.hpp"
#endif
