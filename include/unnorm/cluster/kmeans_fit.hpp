// The options and the result of k-means.
#pragma once

#include <cstdint>
#include <ostream>

#include "unnorm/cluster/assignment.hpp"
#include "unnorm/core/checks.hpp"
#include "unnorm/core/progress.hpp"
#include "unnorm/linalg/projection.hpp"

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

namespace detail {

/// The nearest centre of a row so far out that its distances could round to one number. Centre a is
/// nearer than b if (a − b) · (x − (a + b)/2) > 0, in which the length of x cancels exactly.
UNNORM_LAZY int nearest_to_remote(const DataView& x, Index row, double length,
                                  const Eigen::MatrixXd& centers) {
  int best = 0;
  for (int c = 1; c < centers.rows(); ++c) {
    double lead = 0;
    for (Index j = 0; j < x.cols(); ++j) {
      const double a = centers(c, j) / 2;
      const double b = centers(best, j) / 2;
      lead += (a - b) * (x(row, j) / length - (a + b) / length);
    }
    if (lead > 0) best = c;
  }
  return best;
}

/// The nearest centre of each row of x.
template <Real Scalar>
Eigen::VectorXi nearest_centers(const DataView& x, const Eigen::MatrixXd& centers, int threads) {
  if (x.rows() == 0) return {};
  // The centres alone set the units, so that no row affects another. Up to the cap, squared
  // distances lose at most 20 of their 53 bits to the length of the row.
  const double cap =
      1024 * std::min(centers.cwiseAbs().maxCoeff(), std::numeric_limits<double>::max() / 1024);
  const Points<Scalar> points(x, {}, threads, cap, cap);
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

/// The distance from each row of a block to a point.
UNNORM_LAZY Column<double> distances_to(const Block<double>& rows, const double* point) {
  Column<double> squares;
  squared_distances<double, kBlockRows>(rows.data(), point, rows.cols(), squares.data());
  Column<double> lengths = squares.sqrt();
  // Where squares may have overflowed or vanished, hypot takes over.
  constexpr double kLeastSquare = 1e-280;  // terms that vanish beside it are below its rounding
  if (squares.minCoeff() > kLeastSquare && all_finite(squares)) return lengths;
  for (Index i = 0; i < kBlockRows; ++i) {
    if (squares[i] > kLeastSquare && is_finite(squares[i])) continue;
    lengths[i] = 0;
    for (Index j = 0; j < rows.cols(); ++j)
      lengths[i] = std::hypot(lengths[i], rows(i, j) - point[j]);
  }
  return lengths;
}

}  // namespace detail

/// A clustering by k-means, with centres in the data's scalar type.
template <Real Scalar>
struct KMeansFit {
  Matrix<Scalar> centers;  ///< k × d.
  Eigen::VectorXi labels;  ///< Each row's nearest centre; the first of them in a tie.
  double inertia = 0;      ///< Σ w ‖x − c‖² over the rows; ∞ if that overflows.
  KMeansSummary summary;   ///< How the fit went.

  /// The nearest centre of each row. On the fitted data it equals `labels`.
  template <class Derived>
  Eigen::VectorXi predict(const Eigen::DenseBase<Derived>& x, int threads = 0) const {
    const DataView view(x);
    detail::Check("KMeansFit::predict").data_with_columns("X", view, centers.cols(), threads);
    using Common = std::common_type_t<Scalar, typename Derived::Scalar>;
    return detail::nearest_centers<Common>(view, centers.template cast<double>(), threads);
  }

  /// The Euclidean distance from each row to each centre, n × k. A row whose distance overflows is
  /// refused.
  Matrix<Scalar> distances(const DataView& x, int threads = 0) const {
    const detail::Check check("KMeansFit::distances");
    check.data_with_columns("X", x, centers.cols(), threads);
    const Eigen::MatrixXd by_column = centers.transpose().template cast<double>();
    Matrix<Scalar> out(x.rows(), centers.rows());
    detail::PerThread<Block<double>> blocks(threads);
    detail::parallel_for(x.blocks(), threads, [&](Index b, int thread) {
      Block<double>& rows = blocks.get(thread);
      x.load(b, rows);
      for (Index c = 0; c < out.cols(); ++c) {
        const Column<double> lengths = detail::distances_to(rows, &by_column(0, c));
        auto column = out.col(c);
        detail::store_block(lengths, b, column);
      }
    });
    detail::check_in_range(check, "X", out);
    return out;
  }
};

}  // namespace unnorm
