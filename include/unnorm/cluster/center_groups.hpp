// The centres of wide rows, rounded and sorted into groups of near ones.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "unnorm/cluster/points.hpp"

namespace unnorm::detail {

/// Each centre has a place in the rounded tiles, and a group is a run of whole tiles.
class CenterGroups {
 public:
  Index size() const { return centers_.cols(); }
  Index groups() const { return (tiles_.tiles() + group_tiles_ - 1) / group_tiles_; }
  /// The first tile of a group, or the end of the one before.
  Index first_tile(Index group) const { return std::min(group * group_tiles_, tiles_.tiles()); }
  Index place_of(Index center) const { return places_[center]; }
  Index group_of(Index center) const { return places_[center] / group_places(); }
  int center_at(Index place) const { return order_[place]; }
  const Centers& centers() const { return centers_; }
  const RoundedRows& rows() const { return rows_; }
  const RoundedTiles& tiles() const { return tiles_; }

  /// How far a centre went in the last move, rounded up.
  float step(Index center) const { return steps_[center]; }
  /// The longest step in each group.
  const PanelColumn<float>& group_steps() const { return group_steps_; }
  /// The largest slack in a group.
  float slack(Index group) const { return slacks_[group]; }

  /// Takes other centres. If their number differs, they are grouped anew.
  template <Real Scalar>
  void move_to(const Centers& centers, const Points<Scalar>& points) {
    const bool fresh = centers.cols() != size();
    if (fresh) regroup(centers);
    const Eigen::ArrayXd middle = points.middle().template cast<double>();
    parallel_for(groups(), points.threads(centers.size() / 1000), [&](Index group, int) {
      group_steps_[group] = slacks_[group] = 0;
      const Index last = std::min((group + 1) * group_places(), size());
      for (Index place = group * group_places(); place < last; ++place) {
        const Index c = order_[place];
        steps_[c] = 0;
        if (fresh || centers.col(c) != centers_.col(c)) {
          const double step = (centers.col(c) - centers_.col(c)).norm();
          steps_[c] = static_cast<float>(std::min(step * (1 + 0x1p-20) + 0x1p-100, 0x1p126));
          centers_.col(c) = centers.col(c);
          rows_.set(c, centers.col(c).array() - middle);
          tiles_.set(place, rows_, c);
        }
        group_steps_[group] = std::max(group_steps_[group], steps_[c]);
        slacks_[group] = std::max(slacks_[group], rows_.rounding(c).slack);
      }
    });
  }

 private:
  Index group_places() const { return group_tiles_ * RoundedTiles::kRows; }

  UNNORM_LAZY void regroup(const Centers& centers) {
    centers_ = centers;
    rows_ = RoundedRows(size(), centers.rows());
    tiles_ = RoundedTiles(size(), rows_);
    // A row has a bound for each group, and those should take less room than the row.
    const Index most = std::min(kPanelRows, centers.rows() / 2);
    group_tiles_ = (tiles_.tiles() + most - 1) / most;
    steps_.resize(size());
    places_.resize(size());
    order_.resize(static_cast<std::size_t>(size()));
    std::iota(order_.begin(), order_.end(), 0);
    bisect(order_);
    for (int place = 0; place < size(); ++place) places_[order_[place]] = place;
  }

  /// Orders these centres by balanced 2-means, down to single groups.
  UNNORM_LAZY void bisect(std::span<int> part) {
    const Index left =
        (std::ssize(part) + group_places() - 1) / group_places() / 2 * group_places();
    if (left == 0) return;
    Eigen::VectorXd heights(size());
    for (int step = 0; step < 3; ++step) {
      Eigen::VectorXd normal = Eigen::VectorXd::Zero(centers_.rows());
      for (Index i = 0; i < std::ssize(part); ++i) {
        normal += centers_.col(part[i]) * (1.0 / (i < left ? -left : std::ssize(part) - left));
      }
      for (const int c : part) heights[c] = normal.dot(centers_.col(c));
      std::ranges::sort(part, {}, [&](int c) { return std::pair(heights[c], c); });
    }
    bisect(part.first(left));
    bisect(part.subspan(left));
  }

  Centers centers_;
  RoundedRows rows_;
  RoundedTiles tiles_;
  Index group_tiles_ = 1;
  std::vector<int> order_;
  Eigen::VectorXi places_;
  Eigen::VectorXf steps_;
  PanelColumn<float> group_steps_ = PanelColumn<float>::Zero();
  PanelColumn<float> slacks_ = PanelColumn<float>::Zero();
};

}  // namespace unnorm::detail
