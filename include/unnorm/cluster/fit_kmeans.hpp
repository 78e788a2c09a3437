// k-means: the options, the result and the entry point.
#pragma once

#include <cstdint>
#include <ostream>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/errors.hpp"
#include "unnorm/core/progress.hpp"
#include "unnorm/core/ranks.hpp"

namespace unnorm {

/// Options of fit_kmeans.
struct KMeansOptions {
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most steps in one run of Lloyd's iteration. The fit ends if its first run uses them up.
  int max_iterations = 1000;
  /// A run has converged when no label changes, or when Σ w ‖Δc‖² ≤ tolerance · inertia for the
  /// steps Δc of the centres and the weights w of their clusters.
  double tolerance = 1e-6;
  /// k × d. If given, the fit is one run of Lloyd's iteration from these centres.
  Eigen::MatrixXd initial_centers{};
  /// A weight for each row; empty means all 1. A row of weight 0 gets a label and has no effect.
  Eigen::VectorXd weights{};
  /// Called after each step of stage "Lloyd" and each round of "breathing", with the inertia.
  ProgressCallback progress{};
  /// Trades a little inertia for time, as a codebook may: one run, which ends once a step gains
  /// less than 0.1%.
  bool quick = false;
  /// The processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

/// How a k-means fit went.
struct KMeansSummary {
  Status status = Status::iteration_limit;  ///< Why the last run of Lloyd's iteration stopped.
  int iterations = 0;                       ///< Lloyd steps in all.
  int rounds = 0;                           ///< Rounds of adding and removing centres.
  Index distinct_centers = 0;               ///< Less than k only if so few rows are distinct.

  /// Whether the stopping rule was met.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const KMeansSummary& summary) {
  return stream << "status            " << summary.status << '\n'
                << "iterations        " << summary.iterations << '\n'
                << "rounds            " << summary.rounds << '\n'
                << "distinct centres  " << summary.distinct_centers << '\n';
}

/// A clustering by k-means, with centres in the data's scalar type.
template <Real Scalar>
struct KMeansFit {
  Matrix<Scalar> centers;  ///< k × d.
  Eigen::VectorXi labels;  ///< Each row's nearest centre; the first of them in a tie.
  double inertia = 0;      ///< Σ w ‖x − c‖² over the rows; ∞ if that overflows.
  KMeansSummary summary;   ///< How the fit went.

  /// The nearest centre of each row. On the fitted data it equals `labels`.
  Eigen::VectorXi predict(const DataView& x, int threads = 0) const;

  /// The Euclidean distance from each row to each centre, n × k. A row whose distance overflows is
  /// refused.
  Matrix<Scalar> distances(const DataView& x, int threads = 0) const;
};

namespace detail {

template <Real Scalar>
KMeansFit<Scalar> fit_kmeans(const DataView& x, Index k, const KMeansOptions& options);

}  // namespace detail

/// Divides the rows of x into k clusters with the least sum of squared distances to their centres.
/// By default it searches beyond the first local optimum, so there is no need to repeat it.
template <class Derived>
auto fit_kmeans(const Eigen::DenseBase<Derived>& x, Index k, const KMeansOptions& options = {}) {
  return detail::fit_kmeans<std::remove_const_t<typename Derived::Scalar>>(x, k, options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/cluster/fit_kmeans_impl.hpp"
#endif
