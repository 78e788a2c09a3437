// The scatter of the scores when rows are not independent draws: in groups, or with sampling
// weights.
#pragma once

#include "unnorm/engine/score_sums.hpp"

namespace unnorm::detail {

/// The rows of positive weight, group by group.
struct RowGroups {
  std::vector<Index> order;
  std::vector<Index> ends;  ///< Where in `order` each group ends.

  /// With no labels, each row is a group of its own.
  UNNORM_LAZY RowGroups(const Eigen::VectorXd& labels, const Eigen::VectorXd& weights, Index rows)
      : order(present_rows(weights, rows)) {
    const auto before = [&](Index a, Index b) {
      return labels.size() > 0 ? labels[a] < labels[b] : a < b;
    };
    std::stable_sort(order.begin(), order.end(), before);
    for (Index k = 1; k <= std::ssize(order); ++k) {
      if (k == std::ssize(order) || before(order[k - 1], order[k])) ends.push_back(k);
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
  Block<double> scores = Block<double>::Zero(kBlockRows, directions.cols());
  Column<double> shares = Column<double>::Zero();
  for (Index k = 0, group = 0; k < sorted.data->count; ++k) {
    const Index i = k % kBlockRows;
    if (i == 0) {
      kernel.load(contrast.model, theta, static_cast<Scalar>(parameters[count]), sorted,
                  k / kBlockRows);
      terms = differences
                  ? differences->scores(kernel, contrast.loss, nullptr)
                  : TermDerivatives<Scalar>(kernel, contrast.loss, Directions(directions)).scores;
    }
    const Index place = group % kBlockRows;
    const double weight = data.weight(groups.order[k]);
    shares[place] += weight / data.total_weight;
    for (Index j = 0; j < scores.cols(); ++j) {
      scores(place, j) += weight * (terms(i, j) - total[j] / data.total_weight);
    }
    if (k + 1 < groups.ends[group] || (++group % kBlockRows != 0 && k + 1 < sorted.data->count))
      continue;
    use(scores, shares);
    scores.setZero();
    shares.setZero();
  }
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
  const auto count = static_cast<double>(groups.ends.size());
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
  const auto count = static_cast<double>(groups.ends.size());
  Eigen::VectorXd degrees(influence.cols());
  for (Index j = 0; j < degrees.size(); ++j) {
    const double own = 2 / (fourths[j] / (squares[j] * squares[j]) - 1 / count);
    degrees[j] = own > 0 ? std::min(own, count - 1) : count - 1;
  }
  return degrees;
}

}  // namespace unnorm::detail
