// Mutual information from nearest neighbours. It assumes no shape and resolves detail down to the
// spacing of the rows, but needs few columns. Ties of distance go by the rows' random order.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/core/parallel.hpp"
#include "unnorm/ratio/codes.hpp"

namespace unnorm::detail {

/// The most rows that an estimate is a mean over. They leave an error of about 0.01 nats.
inline constexpr Index kMostQueries = 8192;

/// The usual number of neighbours: more have less variance, but more bias.
inline constexpr Index kNeighbors = 3;

/// An estimate in nats, and its standard error.
struct Estimate {
  double mean = 0;
  double error = 0;

  /// From the number of terms, their sum and the sum of their squares.
  explicit Estimate(const Eigen::VectorXd& sums) {
    if (sums[0] == 0) return;
    mean = sums[1] / sums[0];
    // Neighbours share their terms, which about doubles the variance of the mean.
    error = std::sqrt(2 * std::abs(sums[2] / sums[0] - mean * mean) / sums[0]);
  }
};

/// The squared distance of each row from row i, and ∞ for that row itself.
UNNORM_LAZY Eigen::ArrayXd squared_distances(const Eigen::MatrixXd& z, Index i) {
  Eigen::ArrayXd distances = Eigen::ArrayXd::Zero(z.rows());
  for (Index j = 0; j < z.cols(); ++j) distances += (z.col(j).array() - z(i, j)).square();
  distances[i] = kInfinity<>;
  return distances;
}

/// The information between a label and numeric columns (Ross, 2014), from the listed rows.
UNNORM_LAZY Estimate neighbor_information(const Codes& labels, const Eigen::MatrixXd& w,
                                          Indices rows, int threads) {
  rows.resize(std::min<std::size_t>(rows.size(), 2 * kMostQueries));
  const Eigen::MatrixXd z = rows_of(w, rows);
  const Index n = z.rows();
  std::vector<Indices> members(labels.size());
  for (Index i = 0; i < n; ++i) members[labels.of_row[rows[i]]].push_back(i);
  const std::vector<double> digamma = digamma_table(n);
  const auto add_row = [&](Index i, int, Totals& totals) {
    const Indices& own = members[labels.of_row[rows[i]]];
    const Index k = std::min(kNeighbors, std::ssize(own) - 1);
    if (k == 0) return;
    const Eigen::ArrayXd distances = squared_distances(z, i);
    const auto rank = [&](Index other) { return std::pair(distances[other], (other + n - i) % n); };
    std::array<Index, kNeighbors> nearest{};
    std::partial_sort_copy(own.begin(), own.end(), nearest.begin(), nearest.end(),
                           [&](Index a, Index b) { return rank(a) < rank(b); });
    const auto reach = rank(nearest[k - 1]);
    Index inside = 0;
    for (Index other = 0; other < n; ++other) {
      if (distances[other] <= reach.first && rank(other) <= reach) ++inside;
    }
    const double term = digamma[n] - digamma[own.size()] + digamma[k] - digamma[inside];
    totals += Eigen::Vector3d(1, term, term * term);
  };
  return Estimate(parallel_sum(std::min(n, kMostQueries), 3, threads, add_row));
}

/// The information between continuous x and y from k neighbours (Kraskov, Stögbauer and
/// Grassberger, 2004).
UNNORM_LAZY Estimate neighbor_information(const Eigen::MatrixXd& x, const Eigen::MatrixXd& y,
                                          Index k, int threads) {
  const Index n = x.rows();
  const std::vector<double> digamma = digamma_table(n);
  const auto add_row = [&](Index i, int, Totals& totals) {
    const Eigen::ArrayXd in_x = squared_distances(x, i);
    const Eigen::ArrayXd in_y = squared_distances(y, i);
    Eigen::ArrayXd joint = in_x.max(in_y);
    std::partial_sort(joint.begin(), joint.begin() + k, joint.end());
    const double term = digamma[n] + digamma[k] - digamma[(in_x < joint[k - 1]).count() + 1] -
                        digamma[(in_y < joint[k - 1]).count() + 1];
    totals += Eigen::Vector3d(1, term, term * term);
  };
  return Estimate(parallel_sum(std::min(n, kMostQueries / 4), 3, threads, add_row));
}

}  // namespace unnorm::detail
