// k-means. Greedy k-means++ picks the first centres, and Lloyd's iteration takes them to a local
// optimum. Rounds of splitting and merging clusters (breathing.hpp) then look for a better one.
#pragma once

#include <optional>

#include "unnorm/cluster/breathing.hpp"
#include "unnorm/cluster/coreset.hpp"
#include "unnorm/cluster/distances.hpp"
#include "unnorm/cluster/fit_kmeans.hpp"
#include "unnorm/core/map_blocks.hpp"
#include "unnorm/core/on_ranks.hpp"
#include "unnorm/linalg/projection.hpp"

namespace unnorm {
namespace detail {

/// The nearest centre of a row so far out that its distances could round to one number. Centre a is
/// nearer than b if (a − b) · (x − (a + b)/2) > 0, in which the length of x cancels exactly.
UNNORM_LAZY int nearest_to_remote(const DataView& x, Index row, double length,
                                  const Eigen::MatrixXd& centers) {
  int best = 0;
  for (int c = 1; c < centers.rows(); ++c) {
    double margin = 0;
    for (Index j = 0; j < x.cols(); ++j) {
      const double a = centers(c, j) / 2;
      const double b = centers(best, j) / 2;
      margin += (a - b) * (x(row, j) / length - (a + b) / length);
    }
    if (margin > 0) best = c;
  }
  return best;
}

/// The nearest centre of each of a few rows, unless one of them is a close call.
template <Real Scalar>
std::optional<Eigen::VectorXi> clearly_nearest(const DataView& x, const Matrix<Scalar>& centers) {
  Eigen::VectorXi labels(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    Eigen::ArrayXd squares = squares_from(x, i, centers);
    const double least = squares.minCoeff(&labels[i]);
    squares[labels[i]] = kInfinity<>;
    if (!(squares.minCoeff() > (1 + 1e-6) * least + kLeastSquare)) return std::nullopt;
  }
  return labels;
}

/// The nearest centre of each row of x.
template <Real Scalar>
Eigen::VectorXi nearest_centers(const DataView& x, const Eigen::MatrixXd& centers, int threads) {
  if (x.rows() == 0) return {};
  // The centres alone set the units, so that no row affects another. Up to the cap, squared
  // distances lose at most 20 of their 53 bits to the length of the row.
  const double cap =
      1024 * std::min(centers.cwiseAbs().maxCoeff(), std::numeric_limits<double>::max() / 1024);
  const Points<Scalar> points(x.local(), {}, threads, layout_for(x.cols(), centers.rows()), cap,
                              cap);
  Assignment<Scalar> assignment(points);
  assignment.update(points.to_centers(centers));
  Eigen::VectorXi labels = assignment.labels().head(x.rows());
  parallel_for(points.is_cut_off() ? x.rows() : 0, threads, [&](Index i, int) {
    double length = 0;
    for (Index j = 0; j < x.cols(); ++j) length = std::max(length, std::abs(x(i, j)));
    if (length > cap) labels[i] = nearest_to_remote(x, i, length, centers);
  });
  return labels;
}

UNNORM_LAZY void check_kmeans(const DataView& x, Index k, const KMeansOptions& options) {
  const Check check("fit_kmeans");
  check.data("X", x, options.threads);
  check.that(1 <= k && k <= x.total_rows(), "k", k, "between 1 and the number of rows, ",
             x.total_rows());
  check.that(options.max_iterations >= 1, "options.max_iterations", options.max_iterations,
             "at least 1");
  check.non_negative("options.tolerance", options.tolerance);
  check.weights("options.weights", options.weights, x.rows(), x.part());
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
  for (Index row = 0; row < points.counted(); ++row) {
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
KMeansFit<Scalar> kmeans_of_rows(const DataView& x, Index k, const KMeansOptions& options);

/// The size of a coreset whose best centres are about those of all rows.
inline Index coreset_size(Index k, Index columns) {
  return std::max(128 * k, std::min<Index>(32768, (Index{1} << 22) / columns));
}

/// Seeds and breathes on a coreset. A first coreset gives rough centres, by which a second finds
/// the rare rows that lie far out.
template <Real Scalar>
Lloyd<Scalar> search_on_coreset(const Points<Scalar>& points, Index k, const KMeansOptions& options,
                                KMeansSummary& summary) {
  const Index size = coreset_size(k, points.cols());
  const auto centers_of = [&](const Coreset& coreset, bool quick) {
    KMeansOptions own = options;
    own.weights = coreset.weights;
    own.quick = quick;
    if (quick) own.progress = {};
    // If rows are few and some have no weight, centres repeat.
    const Index found = std::min(k, coreset.rows.rows());
    const KMeansFit<Scalar> fit = kmeans_of_rows<Scalar>(coreset.rows, found, own);
    summary = fit.summary;
    return points.to_centers(
        fit.centers.template cast<double>().replicate((k - 1) / found + 1, 1).topRows(k));
  };
  const int rank = points.ranks().rank();
  const auto weight = [&](Index i) { return points.weight(i); };
  Lloyd<Scalar> state(
      points, centers_of(draw_coreset(points, size / 4, Random(options.seed, "rough coreset", rank),
                                      weight),
                         true));
  state.move_to(
      centers_of(draw_coreset(state, size, Random(options.seed, "coreset", rank)), options.quick));
  return state;
}

template <Real Scalar>
KMeansFit<Scalar> kmeans_of_rows(const DataView& x, Index k, const KMeansOptions& options) {
  constexpr double kQuickTolerance = 5e-4;  // a step gains about twice what its centres' moves do
  check_kmeans(x, k, options);
  const Points<Scalar> points(x, options.weights, options.threads, layout_for(x.cols(), k));
  const bool plain = options.initial_centers.size() > 0;
  Random random(options.seed, "k-means");
  KMeansFit<Scalar> fit;
  KMeansSummary& summary = fit.summary;
  // The search picks out single rows, which ranks cannot share, and gains nothing from very many.
  const bool on_coreset = x.part().is_spread() || points.counted() > 16 * coreset_size(k, x.cols());
  Lloyd<Scalar> state = plain ? Lloyd<Scalar>(points, points.to_centers(options.initial_centers))
                        : on_coreset ? search_on_coreset(points, k, options, summary)
                                     : Lloyd<Scalar>(points, seed_centers(points, k, random));
  const double tolerance = std::max(options.tolerance, options.quick ? kQuickTolerance : 0);
  if (summary.status != Status::cancelled)
    summary.status = state.run(options.max_iterations, tolerance, options.progress);
  summary.iterations += state.iterations();
  if (!plain && !on_coreset && !options.quick && summary.converged()) {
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
  if (points.counted() == x.rows()) {
    allocate_in_large_pages(fit.labels, x.rows());
    fit.labels = state.assignment().labels().head(x.rows());
  } else {
    fit.labels = nearest_centers<Scalar>(x, fit.centers.template cast<double>(), options.threads);
  }
  return fit;
}

template <Real Scalar>
KMeansFit<Scalar> fit_kmeans(const DataView& x, Index k, const KMeansOptions& options) {
  return on_ranks(options, [&](KMeansOptions& own, const Ranks& ranks) {
    return kmeans_of_rows<Scalar>(spread_rows(Check("fit_kmeans"), x, ranks, &own.weights), k, own);
  });
}

}  // namespace detail

template <Real Scalar>
Eigen::VectorXi KMeansFit<Scalar>::predict(const DataView& x, int threads) const {
  detail::Check("KMeansFit::predict").data_with_columns("X", x, centers.cols(), threads);
  if (x.rows() <= detail::kRowsOneByOne && centers.rows() > 0) {
    if (auto clear = detail::clearly_nearest(x, centers)) return *clear;
  }
  return x.visit([&]<class Given>(detail::Strided<const Given>) {
    using Common = std::common_type_t<Scalar, Given>;
    return detail::nearest_centers<Common>(x, centers.template cast<double>(), threads);
  });
}

template <Real Scalar>
Matrix<Scalar> KMeansFit<Scalar>::distances(const DataView& x, int threads) const {
  const detail::Check check("KMeansFit::distances");
  check.data_with_columns("X", x, centers.cols(), threads);
  Matrix<Scalar> out = detail::distances_to_centers(x, centers, threads);
  detail::check_in_range(check, "X", x, out, threads);
  return out;
}

}  // namespace unnorm
