// k-means from end to end: checks, seeding, Lloyd's iteration and breathing.
#pragma once

#include "unnorm/cluster/breathing.hpp"
#include "unnorm/cluster/kmeans_fit.hpp"

namespace unnorm {
namespace detail {

UNNORM_LAZY void check_kmeans(const DataView& x, Index k, const KMeansOptions& options) {
  const Check check("fit_kmeans");
  check.data("X", x, options.threads);
  check.that(1 <= k && k <= x.rows(), "k", k, "between 1 and the number of rows, ", x.rows());
  check.that(options.max_iterations >= 1, "options.max_iterations", options.max_iterations,
             "at least 1");
  check.non_negative("options.tolerance", options.tolerance);
  check.weights("options.weights", options.weights, x.rows());
  const Eigen::MatrixXd& start = options.initial_centers;
  if (start.size() == 0) return;
  if (start.rows() != k || start.cols() != x.cols()) {
    check.refuse("options.initial_centers is ", start.rows(), " × ", start.cols(), ", but must be ",
                 k, " × ", x.cols(), " (a centre in each row)");
  }
  check.finite("options.initial_centers", start);
}

/// Fails if the inertia is negligible only because squares vanished beside the largest entry.
template <Real Scalar>
void check_resolution(const Lloyd<Scalar>& state) {
  constexpr double kVanishing = 0x1p-950;
  if (state.inertia() > kVanishing) return;
  const Points<Scalar>& points = state.points();
  Eigen::VectorXd x(points.cols());
  for (Index row = 0; row < points.rows(); ++row) {
    points.copy_row(row, x.data());
    x -= state.centers().col(state.label(row));
    if ((x.array() == 0).all() || x.squaredNorm() > kVanishing) continue;
    Check("fit_kmeans")
        .fail(Cause::precision_lost,
              "the range of X is too wide: its largest entry is over 1e150 times the "
              "spread of its clusters. Remove the outlying rows or the constant column");
  }
}

template <Real Scalar>
KMeansFit<Scalar> fit_kmeans(const DataView& x, Index k, const KMeansOptions& options) {
  check_kmeans(x, k, options);
  const Points<Scalar> points(x, options.weights, options.threads);
  const bool plain = options.initial_centers.size() > 0;
  Random random(options.seed, "k-means");
  Lloyd<Scalar> state(
      points, plain ? points.to_centers(options.initial_centers) : seed_centers(points, k, random));

  KMeansFit<Scalar> fit;
  KMeansSummary& summary = fit.summary;
  summary.status = state.run(options.max_iterations, options.tolerance, options.progress);
  summary.iterations = state.iterations();
  if (!plain && summary.converged()) {
    const double first_inertia = state.inertia();
    const Breathing search = breathe(state, options.max_iterations, random, options.progress);
    const int before = state.iterations();
    if (search.cancelled) {
      summary.status = Status::cancelled;
    } else if (state.inertia() < first_inertia) {
      summary.status = state.run(options.max_iterations, options.tolerance, options.progress);
    }
    summary.iterations += search.iterations + state.iterations() - before;
    summary.rounds = search.rounds;
  }
  check_resolution(state);
  summary.distinct_centers = state.occupied();
  fit.centers = points.from_centers(state.centers());
  fit.inertia = points.from_squares(state.inertia());
  if (points.rows() == x.rows()) {
    allocate_in_large_pages(fit.labels, x.rows());
    fit.labels = state.assignment().labels().head(x.rows());
  } else {
    fit.labels = nearest_centers<Scalar>(x, fit.centers.template cast<double>(), options.threads);
  }
  return fit;
}

}  // namespace detail

/// Divides the rows of x into k clusters with the least sum of squared distances to their centres.
/// By default it searches beyond the first local optimum, so there is no need to repeat it.
template <class Derived>
auto fit_kmeans(const Eigen::DenseBase<Derived>& x, Index k, const KMeansOptions& options = {}) {
  return detail::fit_kmeans<std::remove_const_t<typename Derived::Scalar>>(x, k, options);
}

}  // namespace unnorm
