// Finds the lines through the origin on which far rows lie, by a vote among those rows.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/ica/bulk.hpp"
#include "unnorm/linalg/axes.hpp"

namespace unnorm::detail {

/// For each far row, the size of its event: the far rows that follow one another with short gaps.
inline std::vector<Index> event_sizes(const RowList& rows) {
  constexpr Index kLongestGap = 4;  // An oscillating artefact is near for a few rows at a time.
  std::vector<Index> sizes;
  for (const RowList& event : runs_of(rows, kLongestGap)) {
    sizes.insert(sizes.end(), event.size(), std::ssize(event));
  }
  return sizes;
}

/// A line through the origin, and the far rows on it.
struct Line {
  Eigen::VectorXd direction{};  ///< Of unit length.
  double length = 0;            ///< The root mean square of the rows' lengths.
  RowList rows{};
};

/// Searches some far rows for lines.
class LineFinder {
 public:
  /// In `frame`, the bulk has the covariance I and the median 0.
  UNNORM_LAZY LineFinder(const Recording& recording, const RowList& far_rows, const Frame& frame)
      : width_(std::sqrt(2 * recording.sources()) + 3) {
    const Index size = recording.sources();
    Random random(0, "lines");
    // These many voters and candidates leave several for each source, and bound the work.
    const std::vector<Index> voters = random.subsample(std::ssize(far_rows), 2048 + 16 * size);
    // The rows of one event share a vote. Copies of a row may be a fill value or the spikes of a
    // binary source, so their votes grow only as the logarithm of their number.
    const std::vector<Index> sizes = event_sizes(far_rows);
    const std::vector<Index> copies = copy_counts(recording.data, far_rows);
    votes_.resize(std::ssize(voters));
    for (const Index k : voters) {
      votes_[std::ssize(rows_)] =
          (1 + std::log(copies[k])) / static_cast<double>(std::max(sizes[k], copies[k]));
      rows_.push_back(far_rows[k]);
    }
    // Candidates are drawn in proportion to their votes, so that one burst cannot supply them all.
    Eigen::VectorXd keys = votes_;
    for (double& key : keys) key /= random.exponential();
    candidates_ = falling_order(keys);
    candidates_.resize(std::min<std::size_t>(candidates_.size(), 128 + 4 * size));
    const PointSet<float> set = recording.points(rows_, frame);
    points_.resize(set.count, size);
    for (Index b = 0; b < set.blocks(); ++b) store_block(set.points[b], b, points_);
    squares_ = points_.rowwise().squaredNorm();
    const Eigen::MatrixXd tips = points_(candidates_, Eigen::indexing::all);
    const Eigen::MatrixXd directions = tips.rowwise().normalized();
    const Eigen::ArrayXXd along = tips * directions.transpose();
    const Eigen::ArrayXd squares = squares_(candidates_);
    agreement_ = (along.square().colwise() - squares > -width_ * width_).cast<double>();
  }

  /// How far from a line its rows may lie: √(2k), as between two rows of the bulk, and 3 to spare.
  double width() const { return width_; }

  /// Up to `count` lines, those with the most votes first.
  UNNORM_LAZY std::vector<Line> lines(Index count) {
    std::vector<Line> found;
    for (Index k = 0; k < count; ++k) {
      Line line = next();
      if (line.rows.size() >= 3) found.push_back(std::move(line));  // Two may agree by chance.
    }
    return found;
  }

 private:
  /// The line with the most votes. Its rows vote for no other.
  UNNORM_LAZY Line next() {
    Index best = 0;
    const Eigen::VectorXd ballot = votes_(candidates_);
    if (Eigen::VectorXd(agreement_.transpose() * ballot).maxCoeff(&best) == 0) return {};
    votes_(candidates_) = ballot.array() * (1 - agreement_.col(best).array());
    Line line{points_.row(candidates_[best]).normalized()};
    Eigen::ArrayXd distances;
    // Reweighted power iteration: first least squares, then the least sum of distances.
    for (int step = 0; step < 6; ++step) {
      const Eigen::ArrayXd along = points_ * line.direction;
      distances = (squares_ - along.square()).max(1e-6).sqrt();
      const Eigen::VectorXd pulls =
          (distances < width_).select(along / distances.max(step == 0 ? width_ : 0), 0);
      line.direction = (points_.transpose() * pulls).normalized();
    }
    double squares = 0;
    for (Index k = 0; k < distances.size(); ++k) {
      if (!(distances[k] < width_)) continue;
      line.rows.push_back(rows_[k]);
      votes_[k] = 0;
      squares += squares_[k];
    }
    line.length = std::sqrt(squares / static_cast<double>(line.rows.size()));
    return line;
  }

  RowList rows_;
  Eigen::MatrixXd points_;
  Eigen::VectorXd votes_;
  double width_;
  std::vector<Index> candidates_;  ///< The rows through which lines are tried.
  Eigen::ArrayXd squares_;         ///< The squared length of each row.
  Eigen::MatrixXd agreement_;      ///< Whether one candidate lies on the line through another.
};

}  // namespace unnorm::detail
