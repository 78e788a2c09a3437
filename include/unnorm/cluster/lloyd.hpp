// Lloyd's iteration: move each centre to the mean of its rows, and label the rows again.
#pragma once

#include <vector>

#include "unnorm/cluster/assignment.hpp"
#include "unnorm/cluster/cluster_sums.hpp"
#include "unnorm/core/progress.hpp"

namespace unnorm::detail {

/// A clustering in progress. Between calls, the labels and the inertia belong to the centres, and
/// no cluster is empty unless every row lies on a centre. The Points must outlive it.
template <Real Scalar>
class Lloyd {
 public:
  Lloyd(const Points<Scalar>& points, const Centers& centers)
      : points_(&points), assignment_(points), sums_(points) {
    move_to(centers);
  }

  const Points<Scalar>& points() const { return *points_; }
  const Centers& centers() const { return centers_; }
  const Assignment<Scalar>& assignment() const { return assignment_; }
  const ClusterSums<Scalar>& sums() const { return sums_; }
  int label(Index row) const { return assignment_.labels()[row]; }

  /// Σ w ‖x − c‖² over the rows and their centres, in the units of the Points.
  double inertia() const { return inertia_; }

  /// The steps taken so far.
  int iterations() const { return iterations_; }

  /// A measure of the time spent so far, roughly in cycles, that is the same on every run.
  double work() const { return work_; }

  /// Counts the time of other work on this clustering.
  void add_work(Index cycles) { work_ += static_cast<double>(cycles); }

  /// Takes other centres, of any number. Returns how many rows changed their label.
  Index move_to(const Centers& centers) {
    centers_ = centers;
    Index changed = relabel();
    // Each pass fills an empty cluster for good, so there are at most k passes.
    for (Index pass = 0; pass < centers_.cols() && occupied() < centers_.cols(); ++pass) {
      const bool rows_left = refill_empty_clusters();
      changed += relabel();
      if (!rows_left) break;
    }
    inertia_ = 0;
    for (Index c = 0; c < centers_.cols(); ++c) inertia_ += sums_.error(c, centers_);
    return changed;
  }

  /// The mean of each cluster, rounded as the caller will get it, so that the labels belong to
  /// those very numbers. An empty cluster keeps its centre.
  Centers means() const {
    Centers means = centers_;
    for (Index c = 0; c < means.cols(); ++c) {
      if (sums_.empty(c)) continue;
      means.col(c) = sums_.mean(c);
      for (double& x : means.col(c)) x = static_cast<Scalar>(x);
    }
    return means;
  }

  /// One step. Returns whether it converged: no label changed, or Σ w ‖Δc‖² ≤ tolerance · inertia.
  bool step(double tolerance) {
    const Centers next = means();
    double gain = 0;
    for (Index c = 0; c < next.cols(); ++c) {
      gain += sums_.weight(c) * (next.col(c) - centers_.col(c)).squaredNorm();
    }
    ++iterations_;
    return move_to(next) == 0 || gain <= tolerance * inertia_ || inertia_ == 0;
  }

  /// Steps until convergence, the limit, or a callback that returns false.
  Status run(int max_iterations, double tolerance, const ProgressCallback& progress = {}) {
    for (int i = 1; i <= max_iterations; ++i) {
      const bool converged = step(tolerance);
      if (progress && !progress({"Lloyd", i, points_->from_squares(inertia_)})) {
        return Status::cancelled;
      }
      if (converged) return Status::converged;
    }
    return Status::iteration_limit;
  }

  /// The number of clusters that have rows.
  Index occupied() const {
    Index count = 0;
    for (Index c = 0; c < centers_.cols(); ++c) count += static_cast<Index>(!sums_.empty(c));
    return count;
  }

 private:
  Index relabel() {
    const Index changed = sums_.update(assignment_, centers_);
    const Index scanned = assignment_.scanned();
    const Index d = points_->cols();
    const Index k = centers_.cols();
    const Index per_scan = k * (d + 4) / 24 + d / 2 + 4;
    add_work(scanned * per_scan + changed * (2 * d + 30) + 2 * points_->rows() + 10 * k * (d + 4) +
             2000);
    return changed;
  }

  /// Moves each centre without rows to the row that is then farthest from all centres. Returns
  /// false if every row came to lie on a centre; the centres left over then repeat the first row.
  bool refill_empty_clusters() {
    const Index d = points_->cols();
    std::vector<double> gaps(static_cast<std::size_t>(points_->rows()));
    const auto gap = [&](Index row, Index c) {
      return points_->squared_distance(row, &centers_(0, c));
    };
    for (Index row = 0; row < points_->counted(); ++row) gaps[row] = gap(row, label(row));
    bool rows_left = true;
    for (Index c = 0; c < centers_.cols(); ++c) {
      if (!sums_.empty(c)) continue;
      const Index farthest = rows_left ? std::ranges::max_element(gaps) - gaps.begin() : 0;
      rows_left = points_->ranks().any(gaps[farthest] > 0);
      points_->copy_row(farthest, &centers_(0, c));
      centers_.col(c) =
          points_->best_of_ranks(points_->counted() > 0 ? gaps[farthest] : -1, centers_.col(c));
      if (!rows_left) continue;
      parallel_for(points_->rows(), points_->threads(2 * d),
                   [&](Index row, int) { gaps[row] = std::min(gaps[row], gap(row, c)); });
      add_work(points_->rows() * (2 * d + 4));
    }
    return rows_left;
  }

  const Points<Scalar>* points_;
  Centers centers_;
  Assignment<Scalar> assignment_;
  ClusterSums<Scalar> sums_;
  double inertia_ = 0;
  int iterations_ = 0;
  double work_ = 0;
};

}  // namespace unnorm::detail
