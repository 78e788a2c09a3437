// Keeps the nearest centre of each wide row up to date. With many columns all distances are alike,
// and one bound for all other centres rules out little. So each row has a lower bound for each
// group of centres, and looks only at the groups that may have come nearer than its own centre
// (Ding et al., "Yinyang k-means", 2015).
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "unnorm/cluster/center_groups.hpp"

namespace unnorm::detail {

/// The bounds of all rows. The Points must be wide, and outlive them.
template <Real Scalar>
class GroupBounds {
 public:
  explicit GroupBounds(const Points<Scalar>& points) : points_(&points) {}

  const CenterGroups& groups() const { return groups_; }

  /// A lower bound on how much farther than its own centre all others are from a row.
  float margin(Index row) const { return std::max(lower_.col(row).minCoeff() - upper_[row], 0.F); }

  /// Labels all rows for these centres, and returns the number of distances that this took.
  Index update(const Centers& centers, Eigen::VectorXi& labels) {
    const bool has_bounds = centers.cols() == groups_.size();
    groups_.move_to(centers, *points_);
    if (!has_bounds) {
      allocate_in_large_pages(lower_, (groups_.groups() + kLanes - 1) / kLanes * kLanes,
                              points_->rows());
      upper_.resize(points_->rows());
    }
    const int threads = points_->threads(points_->cols());
    PerThread<Workspace> workspaces(threads);
    std::atomic<Index> measured = 0;
    parallel_for((points_->rows() - 1) / kStretch + 1, threads, [&](Index stretch, int thread) {
      Workspace& work = workspaces.get(thread);
      const Index first = stretch * kStretch;
      work.candidates.clear();
      for (Index row = first; row < std::min(first + kStretch, points_->rows()); ++row) {
        has_bounds ? loosen(row, labels[row], work) : open_all(row, labels[row], work);
      }
      Index count = 0;
      for (Index group = 0; group < groups_.groups(); ++group) count += scan(group, labels, work);
      measured += count;
      settle(first, labels, work);
    });
    return measured;
  }

 private:
  static constexpr Index kStretch = 512;  // one task, whose rounded rows stay in cache
  static constexpr Index kLanes = simd::kLanes<float>;
  static constexpr float kNone = 0x1p124F;

  /// A centre that may be the nearest, with a lower bound on its distance.
  struct Candidate {
    Index row;
    int center;
    float lower;
  };

  struct Workspace {
    std::array<std::vector<Index>, kPanelRows> due;  // the rows that must look at each group
    std::vector<Candidate> candidates;
    Eigen::MatrixXf squares;
  };

  void open_all(Index row, int& label, Workspace& work) {
    lower_.col(row).setConstant(kNone);
    upper_[row] = kNone;
    label = -1;
    for (Index group = 0; group < groups_.groups(); ++group) work.due[group].push_back(row);
  }

  /// Widens a row's bounds by the steps of the centres, and lists it for the groups left in doubt.
  void loosen(Index row, int label, Workspace& work) {
    float* lower = &lower_(0, row);
    Floats least = simd::broadcast(kNone);
    for (Index g = 0; g < lower_.rows(); g += kLanes) {
      const Floats shrunk = simd::load(lower + g) * (1 - 0x1p-22F);
      const Floats bound = simd::max(shrunk - simd::load(&groups_.group_steps()[g]), Floats{});
      simd::store(lower + g, bound);
      least = simd::min(least, bound);
    }
    float& upper = upper_[row];
    upper = (upper + groups_.step(label)) * (1 + 0x1p-22F);
    if (simd::least(least) > upper) return;

    const Rounding& x = points_->rounded().rounding(row);
    const Rounding& own = groups_.rows().rounding(label);
    const float square = points_->rounded().square(row, groups_.rows(), label);
    upper = std::min(upper, x.upper(square, own));
    work.candidates.push_back({row, label, x.lower(square, own.slack)});
    const RowSet open = rows_where(
        [&](Index g) { return g < lower_.rows() ? simd::load(lower + g) <= upper : Ints{}; });
    for_each_row(open, [&](Index group) { work.due[group].push_back(row); });
  }

  /// Renews the bounds of the rows that are due for a group, and lists their candidates in it.
  Index scan(Index group, const Eigen::VectorXi& labels, Workspace& work) {
    std::vector<Index>& due = work.due[group];
    const RoundedTiles& tiles = groups_.tiles();
    const Index first = groups_.first_tile(group) * RoundedTiles::kRows;
    const Index places = groups_.first_tile(group + 1) * RoundedTiles::kRows - first;
    tiles.measure(points_->rounded(), due, groups_.first_tile(group), groups_.first_tile(group + 1),
                  work.squares);
    for (Index i = 0; i < std::ssize(due); ++i) {
      const Index own = labels[due[i]] < 0 ? -1 : groups_.place_of(labels[due[i]]) - first;
      if (own >= 0 && own < places) work.squares(own, i) = kNone;
    }
    for (Index i = 0; i < std::ssize(due); ++i) {
      const Index row = due[i];
      const float* squares = &work.squares(0, i);
      Floats lanes = simd::load(squares);
      for (Index p = kLanes; p < places; p += kLanes)
        lanes = simd::min(lanes, simd::load(squares + p));
      const float least = simd::least(lanes);
      const Rounding& x = points_->rounded().rounding(row);
      lower_(group, row) = x.lower(least, groups_.slack(group));
      if (lower_(group, row) > upper_[row] || least >= kNone) continue;

      const Index best = first_equal(squares, least);
      upper_[row] = std::min(upper_[row], x.upper(least, tiles.rounding(first + best)));
      const float reach = upper_[row] + x.slack + groups_.slack(group);
      const float limit = std::min(reach * reach * (1 + 0x1p-20F), kNone / 2);
      for (Index start = 0; start < places; start += kLanes) {
        for_each_row(lanes_where(simd::load(squares + start) <= limit), [&](Index lane) {
          const Index place = first + start + lane;
          work.candidates.push_back({row, groups_.center_at(place),
                                     x.lower(squares[start + lane], tiles.slacks()[place])});
        });
      }
    }
    const Index measured = std::ssize(due) * places;
    due.clear();
    return measured;
  }

  /// Gives each row its one candidate that is left, or else the nearest by exact distances.
  void settle(Index first, Eigen::VectorXi& labels, Workspace& work) {
    std::array<int, kStretch> rivals{};
    std::array<std::pair<double, int>, kStretch> nearest;
    nearest.fill({kInfinity<>, groups_.size()});
    for (const auto& [row, center, lower] : work.candidates)
      rivals[row - first] += lower <= upper_[row];
    for (const auto& [row, center, lower] : work.candidates) {
      if (lower > upper_[row]) continue;
      const double square = rivals[row - first] > 1
                                ? points_->squared_distance(row, &groups_.centers()(0, center))
                                : 0;
      nearest[row - first] = std::min(nearest[row - first], {square, center});
    }
    for (const auto& [row, center, lower] : work.candidates) {
      const int winner = nearest[row - first].second;
      labels[row] = winner;
      float& bound = lower_(groups_.group_of(center), row);
      if (center != winner) bound = std::min(bound, lower);  // a row's former centre was left out
    }
  }

  const Points<Scalar>* points_;
  CenterGroups groups_;
  Eigen::MatrixXf lower_;  // on the distances to all other centres of a group; a column a row
  Eigen::VectorXf upper_;  // on the distance to the row's own centre
};

}  // namespace unnorm::detail
