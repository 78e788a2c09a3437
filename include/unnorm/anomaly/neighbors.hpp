// How far a row is from the inliers among the training rows.
//
// The distance to the nearest of g random rows, averaged over many such groups, is a smooth form of
// the distance to the nearest 1/g of all rows. It needs no sorting, and a cluster with much less
// than 1/g of the rows is missing from most groups, so its members get large distances. Larger
// clusters of anomalies are kept out by trimming: the groups are drawn from the inliers, which are
// the rows with the least distances, found in rounds as in least trimmed squares.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The usual compromise of trimmed estimators between resistance and efficiency.
inline constexpr double kInlierShare = 0.75;

/// The mean distance to the nearest row of a random group of inliers.
class NeighborDistance {
 public:
  NeighborDistance() = default;

  /// From rows in random order. Sets `distances` to the result for each row, and `isolation` to how
  /// far it is from the nearest `share` of all rows. Neither counts a row as its own neighbour.
  UNNORM_LAZY NeighborDistance(const Eigen::MatrixXd& z, double share, Random random, int threads,
                               Eigen::VectorXd& distances, Eigen::VectorXd& isolation)
      : references_(z.topRows(std::min(z.rows(), kMaxReferences)).cast<float>()),
        squared_norms_(references_.rowwise().squaredNorm()) {
    const Index count = references_.rows();
    std::vector<Block<float>> squares(block_count(z.rows()));
    parallel_for(std::ssize(squares), threads, [&](Index b, int) {
      Block<double> block;
      DataView(z).load(b, block);
      squared_distances(block, kBlockRows, squares[b]);
      for (Index i = b * kBlockRows; i < std::min(count, (b + 1) * kBlockRows); ++i) {
        squares[b](i % kBlockRows, i) = kInfinity<float>;
      }
    });
    const auto for_rows = [&](Index rows, const auto& measure) {
      Eigen::VectorXd values(rows);
      parallel_for(block_count(rows), threads,
                   [&](Index b, int) { store_block(measure(squares[b]), b, values); });
      return values;
    };

    std::vector<int> members(count);
    std::iota(members.begin(), members.end(), 0);
    all_rows_ = draw_groups(members, kGroupSize, random);
    // The first round takes smaller groups, so that it trims larger clusters.
    inliers_ = draw_groups(members, kGroupSize / 2, random);
    for (int round = 0; round < kRounds; ++round) {
      const Eigen::VectorXd found = for_rows(count, [&](const Block<float>& block) {
        return mean_nearest(block, kBlockRows, inliers_);
      });
      const double limit = quantile({found.begin(), found.end()}, kInlierShare);
      members.clear();
      for (int i = 0; i < count; ++i) {
        if (found[i] <= limit) members.push_back(i);
      }
      inliers_ = draw_groups(members, kGroupSize, random);
    }
    distances =
        for_rows(z.rows(), [&](const Block<float>& block) { return capped(block, kBlockRows); });
    isolation = find_isolation(squares, z.rows(), share, threads);
  }

  /// The distance of the first `rows` samples, which are whole packets. `squares` is scratch space.
  UNNORM_LAZY Column<double> operator()(const Block<double>& z, Index rows,
                                        Block<float>& squares) const {
    squared_distances(z, rows, squares);
    return capped(squares, rows);
  }

 private:
  template <class>
  friend struct Fields;

  /// Indices of reference rows, a group in each column.
  using Groups = Eigen::MatrixXi;

  /// Scoring takes time in proportion to these. Twice as many rank no better.
  static constexpr Index kMaxReferences = 1024;
  /// Enough that the mean varies less with the groups than with the reference rows.
  static constexpr Index kGroups = 128;
  /// Most such groups miss a cluster of 3% of the rows, and few miss one of 10%.
  static constexpr Index kGroupSize = 20;
  /// A third round changes few inliers.
  static constexpr int kRounds = 2;
  /// The most that trimming may multiply a distance by. A minor mode may be trimmed as a whole,
  /// and its rows must still score below those that are far from every row.
  static constexpr double kMaxTrimmingFactor = 1.5;

  /// Groups that hold each member about equally often.
  UNNORM_LAZY static Groups draw_groups(std::vector<int> members, Index size, Random& random) {
    Groups groups(std::min(size, std::ssize(members) / 2), kGroups);
    const Index per_shuffle = std::ssize(members) / groups.rows();
    for (Index g = 0; g < kGroups; ++g) {
      if (g % per_shuffle == 0) random.shuffle(members);
      std::copy_n(&members[g % per_shuffle * groups.rows()], groups.rows(), &groups(0, g));
    }
    return groups;
  }

  /// Sets `least` to the distance to the nearest member of group g.
  UNNORM_LAZY static void find_nearest(const Block<float>& squares, Index rows,
                                       const Groups& groups, Index g, Column<float>& least) {
    for (Index i = 0; i < rows; i += simd::kLanes<float>) {
      auto square = simd::broadcast(kInfinity<float>);
      for (const int member : groups.col(g))
        square = simd::min(square, simd::load(&squares(i, member)));
      simd::store(&least[i], simd::max(square, decltype(square){}));
    }
    least.head(rows) = least.head(rows).sqrt();
  }

  UNNORM_LAZY static Column<double> mean_nearest(const Block<float>& squares, Index rows,
                                                 const Groups& groups) {
    Column<double> sum = Column<double>::Zero();
    Column<float> least;
    for (Index g = 0; g < kGroups; ++g) {
      find_nearest(squares, rows, groups, g, least);
      sum.head(rows) += least.head(rows).template cast<double>();
    }
    return sum / kGroups;
  }

  /// The distance to the nearest `share` of the rows, relative to its 90% point. A smaller cluster
  /// may stand out only among fewer neighbours, so the share is halved a few times and the most
  /// taken.
  UNNORM_LAZY Eigen::VectorXd find_isolation(const std::vector<Block<float>>& squares, Index rows,
                                             double share, int threads) const {
    constexpr int kShares = 4;  // the last is still found in 20 of the groups
    Eigen::MatrixXd radii(rows, kShares);
    parallel_for(std::ssize(squares), threads, [&](Index b, int) {
      RowMajorMatrix<float> found(kBlockRows, kGroups);
      Column<float> least;
      for (Index g = 0; g < kGroups; ++g) {
        find_nearest(squares[b], kBlockRows, all_rows_, g, least);
        found.col(g) = least;
      }
      Index end = kGroups;
      for (int s = 0; s < kShares; ++s) {
        // A group holds one of the nearest rows with this probability.
        const double level = 1 - std::pow(1 - std::ldexp(share, -s), all_rows_.rows());
        const auto rank = static_cast<Index>(level * kGroups);
        for (Index i = 0; i < rows_in_block(rows, b); ++i) {
          std::nth_element(&found(i, 0), &found(i, rank), &found(i, 0) + end);
          radii(b * kBlockRows + i, s) = found(i, rank);
        }
        end = rank + 1;
      }
    });
    // A hundredth of a column's range stands in for that point where most rows are repeated.
    for (auto radius : radii.colwise()) {
      radius /= std::max(quantile({radius.begin(), radius.end()}, 0.9), 0.01);
    }
    return radii.rowwise().maxCoeff();
  }

  UNNORM_LAZY Column<double> capped(const Block<float>& squares, Index rows) const {
    return mean_nearest(squares, rows, inliers_)
        .min(kMaxTrimmingFactor * mean_nearest(squares, rows, all_rows_));
  }

  /// |z − r|² = |z|² + |r|² − 2 z·r, with a column for each reference row r.
  UNNORM_LAZY void squared_distances(const Block<double>& z, Index rows,
                                     Block<float>& squares) const {
    Block<float> points(kBlockRows, z.cols());
    Column<float> norms = Column<float>::Zero();
    for (Index j = 0; j < z.cols(); ++j) {
      std::copy_n(&z(0, j), rows, &points(0, j));
      const auto add = [](auto sum, auto u) { return sum + u * u; };
      simd::transform_first(rows, norms.data(), add, norms.data(), &points(0, j));
    }
    multiply(points, references_, squares, rows);
    for (Index r = 0; r < squares.cols(); ++r) {
      const auto expand = [own = squared_norms_[r]](auto norm, auto product) {
        return norm + own - 2 * product;
      };
      simd::transform_first(rows, &squares(0, r), expand, norms.data(), &squares(0, r));
    }
  }

  RowMajorMatrix<float> references_;
  Eigen::VectorXf squared_norms_;
  Groups all_rows_;
  Groups inliers_;
};

}  // namespace unnorm::detail
