// Keeps each row's nearest centre up to date as the centres move.
#pragma once

#include <array>
#include <atomic>

#include "unnorm/cluster/center_table.hpp"
#include "unnorm/cluster/group_bounds.hpp"
#include "unnorm/cluster/screen.hpp"

namespace unnorm::detail {

/// The labels of all rows. With each goes a lower bound on its margin: how much farther every other
/// centre is. When centres move, the margin shrinks by at most its own centre's step plus the
/// longest other step (Hamerly, 2010), and a row whose margin stays positive needs no distances.
/// The others pass through screens of rising precision until one is certain. Wide rows are left to
/// GroupBounds.
template <Real Scalar>
class Assignment {
 public:
  explicit Assignment(const Points<Scalar>& points) : points_(&points), wide_(points) {
    allocate_in_large_pages(labels_, points.panels() * kPanelRows);
    if (!points.is_wide()) allocate_in_large_pages(margins_, labels_.size());
  }

  /// A label for each row, and some padding.
  const Eigen::VectorXi& labels() const { return labels_; }

  /// A lower bound on how much farther than its own centre all others are from a row.
  float margin(Index row) const { return points_->is_wide() ? wide_.margin(row) : margins_[row]; }

  /// The bounds of wide rows.
  const GroupBounds<Scalar>& group_bounds() const { return wide_; }

  /// The rows that needed distances in the last update.
  Index scanned() const { return scanned_; }

  /// Labels all rows for these centres.
  void update(const Centers& centers) {
    if (points_->is_wide()) {
      scanned_ = wide_.update(centers, labels_) / centers.cols();
    } else {
      update(centers, 0, [](Index, Totals&) {});
    }
  }

  /// The same for panels. It sums `size` totals while the rows are in cache: tally(panel, totals)
  /// is called for at least the panels whose labels changed.
  template <class Tally>
  Eigen::VectorXd update(const Centers& centers, Index size, const Tally& tally) {
    const Index d = points_->cols();
    const Index k = centers.cols();
    const bool has_bounds = k == centers_.cols();
    if (has_bounds) find_margin_losses(centers);
    centers_ = centers;
    // Rounding to 16 bits pays if there is much to multiply, and if it decides most rows.
    const bool coarse = kMultipliesPairs && d >= 16 && k >= 32 && k * d >= 2048 && !needs_float_;
    const Precision precision = coarse ? Precision::int16 : Precision::float32;
    screen_.set(centers, points_->middle(), precision);
    const CenterTable table(centers);

    const Index scan_cycles = k * (d + 4) / (2 * simd::kLanes<float>)+2;
    const Index gather_cycles = 2 * d + 10;
    const int threads = points_->threads(scan_cycles + d);
    PerThread<Workspace> workspaces(threads);
    std::atomic<Index> scanned = 0;
    std::atomic<Index> left_open = 0;
    const auto update_stretch = [&](Index stretch, int thread, Totals& totals) {
      Workspace& work = workspaces.get(thread, d);
      const Index first = stretch * kStretch;
      const Index count = std::min(kStretch, labels_.size() - first);
      if (has_bounds) shrink_margins(first, count);
      const Index due = has_bounds ? find_open(first, count, work) : count;
      if (due == 0) return;
      scanned += due;
      if (due * (scan_cycles + gather_cycles) > count * scan_cycles) {
        for (Index row = first; row < first + count; row += kPanelRows) {
          screen_panel(row, precision, work.panel);
        }
      } else {
        screen_open(first, precision, work);
      }
      if (coarse) {
        left_open += find_open(first, count, work);
        screen_open(first, Precision::float32, work);
      }
      if (find_open(first, count, work) > 0) settle_open(first, table, work);
      for (Index p = first / kPanelRows; p < (first + count) / kPanelRows; ++p) tally(p, totals);
    };
    Eigen::VectorXd totals =
        parallel_sum((labels_.size() - 1) / kStretch + 1, size, threads, update_stretch);
    scanned_ = scanned;
    needs_float_ = needs_float_ || 3 * left_open > labels_.size();
    return totals;
  }

 private:
  static constexpr Index kStretch = 32 * kPanelRows;  // one task, whose rows stay in cache

  struct Workspace {
    explicit Workspace(Index columns) : panel(columns) {}
    ScreenPanel panel;
    Eigen::VectorXd distances;
    std::array<RowSet, kStretch / kPanelRows> open{};
  };

  /// How much the margins of each centre's rows may have shrunk, rounded up.
  void find_margin_losses(const Centers& centers) {
    Eigen::VectorXd steps(centers.cols());
    double longest = 0;
    double second = 0;
    for (Index c = 0; c < steps.size(); ++c) {
      steps[c] = (centers.col(c) - centers_.col(c)).norm();
      second = std::max(second, std::min(longest, steps[c]));
      longest = std::max(longest, steps[c]);
    }
    losses_.resize(steps.size());
    for (Index c = 0; c < steps.size(); ++c) {
      const double loss = steps[c] + (steps[c] == longest ? second : longest);
      losses_[c] = static_cast<float>(std::min(loss * (1 + 0x1p-20) + 0x1p-100, 0x1p110));
    }
  }

  void shrink_margins(Index first, Index count) {
    float* __restrict margins = &margins_[first];
    const int* labels = &labels_[first];
    const float* losses = losses_.data();
    for (Index row = 0; row < count; row += simd::kLanes<float>) {
      const Floats lost = make_packet<float>([&](Index i) { return losses[labels[row + i]]; });
      simd::store(margins + row, simd::load(margins + row) * (1 - 0x1p-22F) - lost);
    }
  }

  /// Marks the rows of a stretch whose margin is not positive as open, and counts them.
  Index find_open(Index first, Index count, Workspace& work) const {
    work.open = {};
    Index open = 0;
    for (Index p = 0; p < count / kPanelRows; ++p) {
      const float* margins = &margins_[first + p * kPanelRows];
      work.open[p] = rows_where([&](Index i) { return simd::load(margins + i) <= 0; });
      open += std::popcount(work.open[p]);
    }
    return open;
  }

  template <class Visit>
  static void for_each_open(Index first, const Workspace& work, const Visit& visit) {
    for (Index p = 0; p < std::ssize(work.open); ++p) {
      for_each_row(work.open[p], [&](Index i) { visit(first + p * kPanelRows + i); });
    }
  }

  /// Prefetches the rows a stretch beyond these. With few columns, a step waits mostly for memory.
  void fetch_ahead(Index first, Index last) const {
    if (points_->cols() > 8) return;
    last = std::min(last + kStretch, labels_.size());
    for (Index row = first + kStretch; row < last; row += kPanelRows) {
      prefetch_columns(points_->row(row), points_->cols());
      prefetch_columns(&labels_[row], 1);
      prefetch_columns(&margins_[row], 1);
    }
  }

  void screen_panel(Index first, Precision precision, ScreenPanel& panel) {
    for (Index j = 0; j < points_->cols(); ++j) {
      const Eigen::Map<const PanelColumn<Scalar>> column(points_->row(first) + j * kPanelRows);
      panel.x.col(j) = (column - points_->middle()[j]).template cast<float>();
    }
    fetch_ahead(first, first + kPanelRows);
    screen_.run(panel, precision);
    labels_.template segment<kPanelRows>(first) = panel.label;
    margins_.template segment<kPanelRows>(first) = panel.margin;
  }

  /// Gathers the open rows into full panels, and screens those.
  void screen_open(Index first, Precision precision, Workspace& work) {
    std::array<Index, kStretch> rows;
    Index count = 0;
    for_each_open(first, work, [&](Index row) { rows[count++] = row; });
    for (Index done = 0; done < count; done += kPanelRows) {
      const Index size = std::min(kPanelRows, count - done);
      std::array<const Scalar*, kPanelRows> source;
      for (Index i = 0; i < kPanelRows; ++i) {
        source[i] = points_->row(rows[done + std::min(i, size - 1)]);
      }
      for (Index i = 0; i < size; i += simd::kLanes<float>) {
        for (Index j = 0; j < points_->cols(); ++j) {
          const Scalar middle = points_->middle()[j];
          const auto value = [&](Index lane) { return source[i + lane][j * kPanelRows] - middle; };
          simd::store(&work.panel.x(i, j), make_packet<float>(value));
        }
      }
      fetch_ahead(rows[done] / kPanelRows * kPanelRows, rows[done + size - 1]);
      screen_.run(work.panel, precision);
      for (Index i = 0; i < size; ++i) {
        labels_[rows[done + i]] = work.panel.label[i];
        margins_[rows[done + i]] = work.panel.margin[i];
      }
    }
  }

  void settle_open(Index first, const CenterTable& table, Workspace& work) {
    for_each_open(first, work, [&](Index row) {
      const Nearest nearest = table.nearest(points_->row(row), work.distances);
      labels_[row] = nearest.label;
      margins_[row] = nearest.margin;
    });
  }

  const Points<Scalar>* points_;
  GroupBounds<Scalar> wide_;
  Eigen::VectorXi labels_;
  Eigen::VectorXf margins_;
  Centers centers_;
  Screen screen_;
  Eigen::VectorXf losses_;
  Index scanned_ = 0;
  bool needs_float_ = false;
};

}  // namespace unnorm::detail
