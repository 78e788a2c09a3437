// The definition of the nearest centre: the least Σ (x − c)² in double, and the first in a tie.
#pragma once

#include <cmath>

#include "unnorm/cluster/points.hpp"

namespace unnorm::detail {

/// One row's nearest centre, and a lower bound on how much farther every other is.
struct Nearest {
  int label;
  float margin;
};

/// The centres, laid out for distances from one point at a time, with SIMD across centres.
class CenterTable {
 public:
  explicit CenterTable(const Centers& centers)
      : count_(centers.cols()),
        columns_(centers.rows()),
        table_(Eigen::MatrixXd::Zero(kTile * columns_, (count_ + kTile - 1) / kTile)) {
    for (Index c = 0; c < count_; ++c) set(c, &centers(0, c));
  }

  /// Moves one centre.
  void set(Index c, const double* center) {
    for (Index j = 0; j < columns_; ++j) table_(j * kTile + c % kTile, c / kTile) = center[j];
  }

  /// The squared distances to all centres, and some padding, from a point whose coordinates lie
  /// `stride` apart.
  template <Real Scalar>
  void squared_distances(const Scalar* point, Index stride, Eigen::VectorXd& out) const {
    out.resize(table_.cols() * kTile);
    for (Index t = 0; t < table_.cols(); ++t) {
      detail::squared_distances<double, kTile>(&table_(0, t), point, columns_, &out[t * kTile],
                                               stride);
    }
  }

  /// The nearest centre of a row of a panel.
  template <Real Scalar>
  Nearest nearest(const Scalar* row, Eigen::VectorXd& scratch) const {
    squared_distances(row, kPanelRows, scratch);
    double best = scratch[0];
    double second = std::numeric_limits<double>::max();
    int label = 0;
    for (int c = 1; c < count_; ++c) {
      if (scratch[c] >= second) continue;
      second = std::max(best, scratch[c]);
      if (scratch[c] < best) label = c;
      best = std::min(best, scratch[c]);
    }
    const double margin = std::sqrt(second) * (1 - 0x1p-22) - std::sqrt(best) * (1 + 0x1p-22);
    return {label, static_cast<float>(std::clamp(margin, 0.0, 0x1p100))};
  }

 private:
  static constexpr Index kTile = 4 * simd::kLanes<double>;

  Index count_;
  Index columns_;
  Eigen::MatrixXd table_;  // in each column, a panel of kTile centres
};

}  // namespace unnorm::detail
