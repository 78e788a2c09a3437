// The information between a label and numeric columns, from three classifiers of the label:
// discriminant analysis, nearest neighbours and networks. None depends on the order of the labels.
// Each falls short where it does not suit the data, so a more flexible one is believed if it finds
// clearly more.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "unnorm/ratio/discriminant.hpp"
#include "unnorm/ratio/numeric_information.hpp"

namespace unnorm::detail {

/// The information between labels and w from the default ratio model, with an indicator column for
/// each label. The ratio is normalised over the labels at each row, which makes it a posterior.
/// A network gains about as much on its own rows as it loses on held-out ones, so both are
/// averaged.
UNNORM_LAZY double learned_information(const Check& check, const ShuffledSample& sample,
                                       const Codes& labels, const Eigen::MatrixXd& w,
                                       DensityRatioOptions options) {
  Eigen::MatrixXd pairs = Eigen::MatrixXd::Zero(w.rows(), labels.size() + w.cols());
  for (Index i = 0; i < w.rows(); ++i) pairs(i, labels.of_row[i]) = 1;
  pairs.rightCols(w.cols()) = w;
  options.bridges = 1;
  const Index held_out = Fold(w.rows(), 0).size;
  TwoSamples samples = matched_and_mismatched(pairs.bottomRows(w.rows() - held_out), labels.size(),
                                              sample, options.threads);
  const DensityRatioFit fit =
      fit_default_bridges(check, std::move(samples), /*warp=*/false, options);
  const auto mean_gain = [&](Index first, Index count) {
    Eigen::MatrixXd rows = pairs.middleRows(first, std::min(count, kMostQueries));
    Eigen::MatrixXd log_ratios(labels.size(), rows.rows());
    Eigen::VectorXd log_priors(labels.size());
    for (Index k = 0; k < labels.size(); ++k) {
      rows.leftCols(labels.size()).setZero();
      rows.col(k).setOnes();
      log_ratios.row(k) = fit.log_ratio(rows);
      log_priors[k] = std::log(labels.count(k) / labels.rows());
    }
    double sum = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      sum += posterior_gain(log_ratios.col(i), log_priors, labels.of_row[first + i]);
    }
    return sum / static_cast<double>(rows.rows());
  };
  return (mean_gain(0, held_out) + mean_gain(held_out, w.rows() - held_out)) / 2;
}

/// The information between the columns `label` of a sample, read as one label, and `numeric`.
UNNORM_LAZY double label_information(const Check& check, const ShuffledSample& sample,
                                     const Indices& label, const Indices& numeric,
                                     const DensityRatioOptions& options) {
  constexpr double kOptimism = 0.02;  // of a flexible model on its own rows, in nats
  if (label.empty() || numeric.empty()) return 0;
  const Codes labels(sample.x, label);
  const Eigen::MatrixXd w = standardized(columns_of(sample.x, numeric));
  const Eigen::MatrixXd scores = normal_scores(w);
  double found =
      std::max(discriminant_information(labels, w, sample.repeats, options.threads),
               discriminant_information(labels, scores, sample.repeats, options.threads));
  // Flexible discriminant analysis (Hastie, Tibshirani and Buja, 1994): on the columns and their
  // products, it follows labels that lie along curves, such as rings.
  constexpr Index kFewColumns = 5;  // these have 15 products
  if (w.cols() <= kFewColumns && found + kOptimism < labels.entropy()) {
    Eigen::MatrixXd terms = w;
    terms.conservativeResize(w.rows(), w.cols() * (w.cols() + 3) / 2);
    for (Index j = 0, next = w.cols(); j < w.cols(); ++j) {
      for (Index k = 0; k <= j; ++k) terms.col(next++) = w.col(j).cwiseProduct(w.col(k));
    }
    const double curved = discriminant_information(labels, terms, sample.repeats, options.threads);
    if (curved > found + kOptimism) found = curved;
  }
  Indices relevant;  // columns that depend on the label by themselves; the others blur distances
  for (Index j = 0; j < w.cols(); ++j) {
    if (code_effect(labels, scores.col(j), sample.repeats).share > 0 ||
        code_effect(labels, scores.col(j).cwiseAbs(), sample.repeats).share > 0) {
      relevant.push_back(j);
    }
  }
  for (const Eigen::MatrixXd& points : {w, columns_of(scores, relevant)}) {
    if (points.cols() == 0) continue;
    const auto [mean, error] = neighbor_information(
        labels, Discriminant(labels, points, 1).whitened(), sample.originals, options.threads);
    if (mean > found + 2 * error) found = mean;
  }
  // Neighbours suffice in two columns, and a network needs an input for each label.
  constexpr Index kFewLabels = 16;
  if (w.cols() > 2 && labels.size() <= kFewLabels && found + kOptimism < labels.entropy() &&
      sample.x.rows() > 4 * sample.repeats * (w.cols() + labels.size())) {
    const double learnt = learned_information(check, sample, labels, w, options);
    if (learnt > found + kOptimism) found = learnt;
  }
  return std::min(found, labels.entropy());
}

}  // namespace unnorm::detail
