// Finds the lines through the origin on which far rows lie, by random sample consensus (RANSAC).
#pragma once

#include "unnorm/ica/screening.hpp"
#include "unnorm/linalg/axes.hpp"

namespace unnorm::detail {

/// A line through the origin, and the far rows on it.
struct Line {
  Eigen::VectorXd direction{};  ///< Of unit length.
  double length = 0;            ///< The root mean square of the rows' lengths.
  RowList rows{};
  double votes = 0;  ///< About the number of separate events among the rows.
};

/// Searches some far rows for lines.
class LineFinder {
 public:
  /// `map` gives the central rows the covariance I and the median 0.
  UNNORM_LAZY LineFinder(const Recording& recording, const RowList& far_rows, const AffineMap& map)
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
    const PointSet<float> set = recording.points(rows_, map);
    points_.resize(set.count, size);
    for (Index b = 0; b < set.blocks(); ++b) store_block(set.points[b], b, points_);
    squares_ = points_.rowwise().squaredNorm();
    const Eigen::MatrixXd candidates = points_(candidates_, Eigen::indexing::all);
    const Eigen::MatrixXd directions = candidates.rowwise().normalized();
    const Eigen::ArrayXXd along = product(candidates, directions.transpose(), 1);
    const Eigen::ArrayXd squares = squares_(candidates_);
    agreement_ = (along.square().colwise() - squares > -width_ * width_).cast<double>();
  }

  /// How far from a line its rows may lie: √(2k), as between two central rows, and 3 to spare.
  double width() const { return width_; }

  /// The line with the most votes, whose rows then vote for no other; or an empty one.
  UNNORM_LAZY Line next() {
    Index best = 0;
    const Eigen::VectorXd candidate_votes = votes_(candidates_);
    if (Eigen::VectorXd(agreement_.transpose() * candidate_votes).maxCoeff(&best) == 0) return {};
    const Eigen::VectorXd votes = votes_;
    votes_(candidates_) = candidate_votes.array() * (1 - agreement_.col(best).array());
    Line line{points_.row(candidates_[best]).normalized()};
    Eigen::ArrayXd distances;
    // Reweighted power iteration: first least squares, then the least sum of distances.
    for (int step = 0; step < 6; ++step) {
      const Eigen::ArrayXd along = points_ * line.direction;
      distances = (squares_ - along.square()).max(1e-6).sqrt();
      const Eigen::VectorXd weights =
          (distances < width_).select(along / distances.max(step == 0 ? width_ : 0), 0);
      line.direction = (points_.transpose() * weights).normalized();
    }
    double sum = 0;
    double squares = 0;
    for (Index k = 0; k < distances.size(); ++k) {
      if (!(distances[k] < width_)) continue;
      line.rows.push_back(rows_[k]);
      line.votes += votes[k];
      votes_[k] = 0;
      sum += std::sqrt(squares_[k]);
      squares += squares_[k];
    }
    const auto count = static_cast<double>(line.rows.size());
    line.length = std::sqrt(squares / count);
    // Two rows may agree by chance. One event that varies less than half as much as the central
    // rows do is a dropout with noise.
    const bool dropout = line.votes < 2 && squares - sum * sum / count < 0.25 * count;
    return count < 3 || dropout ? Line{} : line;
  }

 private:
  RowList rows_;
  Eigen::MatrixXd points_;
  Eigen::VectorXd votes_;
  double width_;
  std::vector<Index> candidates_;  ///< The rows through which lines are tried.
  Eigen::ArrayXd squares_;         ///< The squared length of each row.
  Eigen::MatrixXd agreement_;      ///< Whether one candidate lies on the line through another.
};

}  // namespace unnorm::detail
