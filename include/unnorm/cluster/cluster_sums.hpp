// The weight, mean and scatter of each cluster, kept up to date from the rows that change label.
#pragma once

#include <vector>

#include "unnorm/cluster/assignment.hpp"

namespace unnorm::detail {

/// What the inertia rises by when two groups of weights a and b, whose means lie at this squared
/// distance, share one centre (Ward, 1963).
inline double merge_cost(double a, double b, double square) {
  return a / (a + b) * b * square;
}

/// Sums over each cluster, in double and measured from an origin near it, so that an offset costs
/// no digits. A cluster whose sums have become small beside all that was ever added to them is
/// summed afresh.
template <Real Scalar>
class ClusterSums {
 public:
  explicit ClusterSums(const Points<Scalar>& points) : points_(&points) {
    allocate_in_large_pages(counted_, points.panels() * kPanelRows);
    counted_.setConstant(kNowhere);
  }

  /// Updates the assignment for these centres, and the sums with it. Returns the number of rows
  /// that changed their label.
  Index update(Assignment<Scalar>& assignment, const Centers& centers) {
    if (centers.cols() > sums_.cols()) {
      const Index added = centers.cols() - sums_.cols();
      origins_.conservativeResize(centers.rows(), centers.cols());
      sums_.conservativeResize(kFirstMoment + centers.rows(), centers.cols());
      sums_.rightCols(added).setZero();
    }
    for (Index c = 0; c < centers.cols(); ++c) {
      if (!empty(c)) continue;
      origins_.col(c) = centers.col(c);
      sums_.col(c).setZero();
    }
    if (points_->is_wide()) {
      assignment.update(centers);
      const Index changed = move_wide_rows(assignment.labels());
      if (reset_inexact_clusters()) move_wide_rows(assignment.labels());
      return changed;
    }
    const auto tally = [&](Index panel, Totals& totals) {
      move_rows(assignment.labels(), panel, totals);
    };
    const Index changed = take_in(assignment.update(centers, sums_.size() + 1, tally));
    if (reset_inexact_clusters()) {
      take_in(parallel_sum(
          points_->panels(), sums_.size() + 1, points_->threads(1),
          [&](Index panel, int, Totals& totals) { tally(panel, totals); },
          /*min_chunk=*/256));
    }
    return changed;
  }

  bool empty(Index c) const { return sums_(kCount, c) == 0; }
  Index count(Index c) const { return static_cast<Index>(sums_(kCount, c)); }
  double weight(Index c) const { return empty(c) ? 0 : sums_(kWeight, c); }

  /// The mean of a cluster that is not empty, as an expression.
  auto mean(Index c) const { return origins_.col(c) + mean_from_origin(c); }

  /// Σ w ‖x − centre‖² over a cluster.
  double error(Index c, const Centers& centers) const {
    if (empty(c)) return 0;
    const double square = ((origins_.col(c) - centers.col(c)) + mean_from_origin(c)).squaredNorm();
    return std::max(scatter(c), 0.0) + weight(c) * square;
  }

 private:
  static constexpr int kNowhere = -1;

  /// The rows of `sums_`. The gross sums take in every row that ever joined.
  enum : Index { kCount, kWeight, kSquares, kGrossWeight, kGrossSquares, kFirstMoment };

  auto first_moments(Index c) const { return sums_.col(c).tail(origins_.rows()); }
  auto mean_from_origin(Index c) const { return first_moments(c) / sums_(kWeight, c); }

  double scatter(Index c) const {
    return sums_(kSquares, c) - first_moments(c).dot(mean_from_origin(c));
  }

  /// Adds a row to a cluster's column of `totals`, or takes it out if `sign` is −1.
  void add(Index row, Index c, double sign, double* totals) const {
    const double* origin = &origins_(0, c);
    const double weight = sign * points_->weight(row);
    double* sums = totals + c * sums_.rows();
    double* moments = sums + kFirstMoment;
    SquareSum squares;
    points_->read_row(row, [&]<class T>(T values, Index j) {
      const T step = values - read<T>(origin + j);
      const T moved = read<T>(moments + j) + weight * step;
      std::memcpy(moments + j, &moved, sizeof moved);
      squares.add(step);
    });
    const double square = squares.total();
    sums[kCount] += sign;
    sums[kWeight] += weight;
    sums[kSquares] += weight * square;
    if (sign < 0) return;
    sums[kGrossWeight] += weight;
    sums[kGrossSquares] += weight * square;
  }

  /// The totals are the change of `sums_`, then the number of rows moved.
  void move_rows(const Eigen::VectorXi& labels, Index panel, Totals& totals) {
    const Index first = panel * kPanelRows;
    constexpr Index kAhead = 32;  // panels: one task of Assignment::update
    prefetch_columns(&counted_[std::min(panel + kAhead, points_->panels() - 1) * kPanelRows], 1);
    const RowSet moved = rows_where([&](Index i) {
      return simd::load(&labels[first + i]) != simd::load(&counted_[first + i]);
    });
    Index moves = 0;
    for_each_row(moved, [&](Index i) {
      const Index row = first + i;
      if (row >= points_->counted()) return;
      if (counted_[row] != kNowhere) add(row, counted_[row], -1, totals.data());
      add(row, labels[row], 1, totals.data());
      counted_[row] = labels[row];
      ++moves;
    });
    totals[sums_.size()] += static_cast<double>(moves);
  }

  /// The sums of wide rows are too large to copy for each chunk of rows, so each task takes some of
  /// the clusters instead. Returns the number of rows moved.
  Index move_wide_rows(const Eigen::VectorXi& labels) {
    std::vector<Index> moved;
    for (Index row = 0; row < points_->counted(); ++row) {
      if (labels[row] != counted_[row]) moved.push_back(row);
    }
    const int threads = points_->threads(std::ssize(moved) * points_->cols() / points_->rows());
    const Index tasks = thread_count(threads);
    Eigen::VectorXd totals = Eigen::VectorXd::Zero(sums_.size() + 1);
    parallel_for(tasks, threads, [&](Index task, int) {
      const Index first = sums_.cols() * task / tasks;
      const Index last = sums_.cols() * (task + 1) / tasks;
      const auto is_mine = [&](Index c) { return first <= c && c < last; };
      for (const Index row : moved) {
        if (is_mine(counted_[row])) add(row, counted_[row], -1, totals.data());
        if (is_mine(labels[row])) add(row, labels[row], 1, totals.data());
      }
    });
    for (const Index row : moved) counted_[row] = labels[row];
    totals[sums_.size()] = static_cast<double>(moved.size());
    return take_in(std::move(totals));
  }

  Index take_in(Eigen::VectorXd totals) {
    points_->ranks().reduce(totals);
    Eigen::Map<Eigen::VectorXd>(sums_.data(), sums_.size()) += totals.head(sums_.size());
    return static_cast<Index>(totals[sums_.size()]);
  }

  /// Empties the clusters that have lost four digits to cancellation, and puts the origin of each
  /// at its heaviest row. Equal rows then have exactly their value as mean, and no scatter.
  bool reset_inexact_clusters() {
    constexpr double kLeastLeft = 1e-4;
    std::vector<double> heaviest;  // negative for the clusters that stay
    for (Index c = 0; c < sums_.cols(); ++c) {
      if (empty(c) || (weight(c) > kLeastLeft * sums_(kGrossWeight, c) &&
                       scatter(c) >= kLeastLeft * sums_(kGrossSquares, c))) {
        continue;
      }
      heaviest.resize(static_cast<std::size_t>(sums_.cols()), -1);
      heaviest[c] = 0;
      sums_.col(c).setZero();
    }
    if (heaviest.empty()) return false;
    for (Index row = 0; row < points_->counted(); ++row) {
      const int c = counted_[row];
      if (heaviest[c] < 0) continue;
      counted_[row] = kNowhere;
      if (points_->weight(row) <= heaviest[c]) continue;
      heaviest[c] = points_->weight(row);
      points_->copy_row(row, &origins_(0, c));
    }
    for (Index c = 0; points_->ranks().is_spread() && c < sums_.cols(); ++c) {
      if (heaviest[c] >= 0) origins_.col(c) = points_->best_of_ranks(heaviest[c], origins_.col(c));
    }
    return true;
  }

  const Points<Scalar>* points_;
  Eigen::VectorXi counted_;  // the cluster whose sums hold each row
  Eigen::MatrixXd origins_;
  Eigen::MatrixXd sums_;
};

}  // namespace unnorm::detail
