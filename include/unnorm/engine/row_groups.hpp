// The scatter of the scores when rows are not independent draws: in groups, or with sampling
// weights.
#pragma once

#include "unnorm/engine/score_sums.hpp"

namespace unnorm::detail {

/// The rows of positive weight, group by group.
struct RowGroups {
  std::vector<Index> order;
  std::vector<Index> ends;  ///< Where in `order` each group ends.

  Index count = 0;              ///< Of the groups of all ranks.
  Index shared_count = 0;       ///< Of those that have rows on several ranks.
  std::vector<Index> shared{};  ///< For each of this rank's groups, its place among those, or −1.

  /// With no labels, each row is a group of its own.
  UNNORM_LAZY RowGroups(const Eigen::VectorXd& labels, const Eigen::VectorXd& weights, Index rows,
                        const Ranks& ranks)
      : order(present_rows(weights, rows)) {
    const auto before = [&](Index a, Index b) {
      return labels.size() > 0 ? labels[a] < labels[b] : a < b;
    };
    std::stable_sort(order.begin(), order.end(), before);
    for (Index k = 1; k <= std::ssize(order); ++k) {
      if (k == std::ssize(order) || before(order[k - 1], order[k])) ends.push_back(k);
    }
    shared.assign(ends.size(), -1);
    count = ranks.total(std::ssize(ends));
    if (!ranks.is_spread()) return;
    Eigen::MatrixXd own(labels.size() > 0 ? std::ssize(ends) : 0, 1);
    for (Index g = 0; g < own.size(); ++g) own(g) = labels[order[ends[g] - 1]];
    Eigen::VectorXd all = ranks.stacked(own);
    std::sort(all.begin(), all.end());
    std::vector<double> repeated;
    for (Index k = 1; k < all.size(); ++k) {
      if (all[k] != all[k - 1]) continue;
      --count;
      if (repeated.empty() || repeated.back() != all[k]) repeated.push_back(all[k]);
    }
    shared_count = std::ssize(repeated);
    for (Index g = 0; g < own.size(); ++g) {
      const auto found = std::ranges::lower_bound(repeated, own(g));
      if (found != repeated.end() && *found == own(g)) shared[g] = found - repeated.begin();
    }
  }
};

/// Calls use(scores, shares) for blocks of groups, padded with zeros. A group's score is Σ w s over
/// its rows, less its share of the sum over all, which is `total`; w and s are as in ScoreSums.
template <Real Scalar, class Use>
void for_each_group_block(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters,
                          const Eigen::MatrixXd& directions, const RowGroups& groups,
                          const Eigen::VectorXd& total, const Use& use) {
  const Index count = contrast.size() - 1;
  const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
  const PointSet<Scalar>& data = contrast.data();
  const Batch<Scalar> sorted = gather_rows(contrast.batch, groups.order);
  const auto differences = differences_if_needed(contrast, parameters, directions);
  Kernel<Scalar> kernel;
  Block<double> terms;
  const Index m = directions.cols();
  Block<double> scores = Block<double>::Zero(kBlockRows, m);
  Column<double> shares = Column<double>::Zero();
  Index filled = 0;
  const auto flush = [&] {
    use(scores, shares);
    scores.setZero();
    shares.setZero();
    filled = 0;
  };
  const auto pass_on = [&](const Eigen::RowVectorXd& sums) {
    scores.row(filled) = sums.head(m);
    shares[filled] = sums[m];
    if (++filled == kBlockRows) flush();
  };
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(m + 1);  // a group's score, and its share
  Eigen::MatrixXd of_shared = Eigen::MatrixXd::Zero(groups.shared_count, m + 1);
  for (Index k = 0, group = 0; k < sorted.data->count; ++k) {
    const Index i = k % kBlockRows;
    if (i == 0) {
      kernel.load(contrast.model, theta, static_cast<Scalar>(parameters[count]), sorted,
                  k / kBlockRows);
      terms = differences
                  ? differences->scores(kernel, contrast.loss, nullptr)
                  : TermDerivatives<Scalar>(kernel, contrast.loss, Directions(directions)).scores;
    }
    const double weight = data.weight(groups.order[k]);
    sums[m] += weight / data.total_weight;
    for (Index j = 0; j < m; ++j) sums[j] += weight * (terms(i, j) - total[j] / data.total_weight);
    if (k + 1 < groups.ends[group]) continue;
    if (const Index place = groups.shared[group++]; place >= 0) {
      of_shared.row(place) = sums;
    } else {
      pass_on(sums);
    }
    sums.setZero();
  }
  const Ranks& ranks = contrast.ranks();
  ranks.reduce(of_shared);
  for (Index g = ranks.rank(); g < of_shared.rows(); g += ranks.size()) pass_on(of_shared.row(g));
  if (filled > 0) flush();
}

/// The counterpart of ScoreSums::scatter for the data, as the jackknife over groups gives it. A
/// group draws the fit towards itself by its share of the weight, which hides that much of its
/// score.
template <Real Scalar>
Eigen::MatrixXd group_scatter(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters,
                              const Eigen::MatrixXd& directions, const RowGroups& groups,
                              const Eigen::VectorXd& total) {
  const Index m = directions.cols();
  Eigen::MatrixXd scatter = Eigen::MatrixXd::Zero(m, m);
  for_each_group_block(contrast, parameters, directions, groups, total,
                       [&](Block<double>& scores, const Column<double>& shares) {
                         scores.array().colwise() /= 1 - shares;
                         add_upper_products(scores, scatter.data());
                       });
  contrast.ranks().reduce(scatter);
  const auto count = static_cast<double>(groups.count);
  return Eigen::MatrixXd(scatter.selfadjointView<Eigen::Upper>()) * ((count - 1) / count);
}

/// For each column of `influence`, which turns a score into a change of one estimate, the degrees
/// of freedom of that estimate's variance by Satterthwaite's rule. They are few if a few groups
/// make up most of it, and at most one less than the number of groups.
template <Real Scalar>
Eigen::VectorXd degrees_of_freedom(const Contrast<Scalar>& contrast,
                                   const Eigen::VectorXd& parameters,
                                   const Eigen::MatrixXd& influence, const RowGroups& groups,
                                   const Eigen::VectorXd& total) {
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(influence.cols());
  Eigen::ArrayXd fourths = squares;
  for_each_group_block(contrast, parameters, influence, groups, total,
                       [&](const Block<double>& scores, const Column<double>&) {
                         for (Index j = 0; j < scores.cols(); ++j) {
                           const Column<double> square = scores.col(j).array().square();
                           squares[j] += square.sum();
                           fourths[j] += square.square().sum();
                         }
                       });
  contrast.ranks().reduce(squares);
  contrast.ranks().reduce(fourths);
  const auto count = static_cast<double>(groups.count);
  Eigen::VectorXd degrees(influence.cols());
  for (Index j = 0; j < degrees.size(); ++j) {
    const double own = 2 / (fourths[j] / (squares[j] * squares[j]) - 1 / count);
    degrees[j] = own > 0 ? std::min(own, count - 1) : count - 1;
  }
  return degrees;
}

}  // namespace unnorm::detail
