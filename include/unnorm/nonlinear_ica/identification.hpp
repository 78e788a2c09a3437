// Whether components are sources. The theory asks that each changes between segments in a way of
// its own, and that all are independent within a segment.
#pragma once

#include <algorithm>
#include <numeric>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/nonlinear_ica/options.hpp"
#include "unnorm/nonlinear_ica/segments.hpp"

namespace unnorm::detail {

/// For each component, by how much the held-out loss of a linear softmax rises without it.
/// `head` is the softmax for all of them: a row of weights for each segment, and then its bias.
UNNORM_LAZY Eigen::VectorXd own_information(const Check& check, const Eigen::MatrixXd& components,
                                            const Eigen::MatrixXd& head, const Segments& segments,
                                            RowSplit& split, const NetworkTraining& training) {
  const Index k = components.cols();
  const Network linear = Network::dense(check, k, {}, segments.count, Activation::none);
  Eigen::VectorXf start(linear.end());
  start << head.leftCols(k).transpose().reshaped().cast<float>(), head.col(k).cast<float>();
  const auto loss_without = [&](Index left_out) {
    RowMajorMatrix<float> inputs = components.cast<float>();
    if (left_out < k) inputs.col(left_out).setZero();
    const NetworkTraining brief{
        .seed = training.seed,
        .threads = training.threads,
        .max_epochs = static_cast<int>(std::max<Index>(200'000 / split.size(), 1)),
        .learning_rate = 0.05,
        .tolerance = 1e-4};
    return train_networks(check, SegmentLoss(linear, segments), inputs, split, start, brief)
        .summary.loss;
  };
  const double with_all = loss_without(k);
  Eigen::VectorXd information(k);
  for (Index j = 0; j < k; ++j) information[j] = std::max(loss_without(j) - with_all, 0.0);
  return information;
}

/// For each component, the largest size of its correlation with another, by ranks within segments.
UNNORM_LAZY Eigen::VectorXd dependence_within(const Eigen::MatrixXd& components,
                                              const Segments& segments, int threads) {
  std::vector<Index> sizes(segments.count);
  for (const Index segment : segments.of_row) ++sizes[segment];
  Eigen::MatrixXd ranks(components.rows(), components.cols());
  parallel_for(components.cols(), threads, [&](Index j, int) {
    std::vector<Index> order(components.rows());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return components(i, j); });
    std::vector<double> passed(segments.count, 0.5);
    for (const Index i : order) {
      const Index segment = segments.of_row[i];
      ranks(i, j) = passed[segment]++ / static_cast<double>(sizes[segment]);
    }
  });
  Eigen::MatrixXd sizes_of_correlations = moments(ranks, threads).correlation().cwiseAbs();
  sizes_of_correlations.diagonal().setZero();
  return sizes_of_correlations.rowwise().maxCoeff();
}

/// Lists the components that fail either test.
inline void find_unidentified(NonlinearIcaSummary& summary, Index rows, Index held_out_rows) {
  // Two features that share one source are correlated by 0.15 or more, and well separated ones by
  // about 0.05. Chance adds to that.
  const double most_dependence = 0.1 + 3 / std::sqrt(static_cast<double>(rows));
  // A gain g on n rows has a standard error of √(2 g / n), and must be three of those. Below 0.02
  // nats, a source's deviation varies by less than a seventh between segments.
  const double least = std::max(0.02, 18 / static_cast<double>(held_out_rows));
  for (Index j = 0; j < summary.information.size(); ++j) {
    if (summary.information[j] < least || summary.dependence[j] > most_dependence) {
      summary.unidentified.push_back(j);
    }
  }
}

}  // namespace unnorm::detail
