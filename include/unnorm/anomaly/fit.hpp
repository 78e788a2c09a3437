// Anomaly detection: the detector, its thresholds and its fit. scorer.hpp explains the score.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "unnorm/anomaly/scorer.hpp"

namespace unnorm {

/// Scores rows by how unlike the training rows they are.
class AnomalyDetector {
 public:
  AnomalySummary summary{};  ///< How the fit went.

  /// For `fit_anomaly_detector`.
  UNNORM_LAZY AnomalyDetector(detail::AnomalyScorer scorer, const DataView& held_out,
                              const AnomalySummary& report, int threads)
      : summary(report),
        scorer_(std::move(scorer)),
        dimension_(held_out.cols()),
        threads_(threads) {
    held_out_scores_ = score(held_out);
    std::sort(held_out_scores_.begin(), held_out_scores_.end());
  }

  /// A finite score for each row of X: about 0 for a typical row, and larger for a stranger one.
  UNNORM_LAZY Eigen::VectorXd score(const DataView& X) const {
    detail::PerThread<Block<float>> scratch(threads_);
    return map_blocks("AnomalyDetector::score", X, [&](const Block<double>& x, int thread) {
      return scorer_.score(x, X.epsilon(), scratch.get(thread));
    });
  }

  /// One part of the score: −ln p under the Gaussian mixtures, in nats above its median.
  UNNORM_LAZY Eigen::VectorXd noise_score(const DataView& X) const {
    return map_blocks("AnomalyDetector::noise_score", X,
                      [&](const Block<double>& x, int) { return scorer_.surprise(x); });
  }

  /// A new row like those fitted scores above this with a probability of at most
  /// `false_alarm_rate`. It is an order statistic of the held-out scores, so that holds on average
  /// over fits, whatever the distribution. Throws if too few rows were held out for the rate.
  double threshold(double false_alarm_rate) const {
    const detail::Check check("AnomalyDetector::threshold");
    check.that(false_alarm_rate > 0 && false_alarm_rate < 1, "false_alarm_rate", false_alarm_rate,
               "above 0 and below 1");
    const Index rows = held_out_scores_.size();
    const auto above = static_cast<Index>(false_alarm_rate * static_cast<double>(rows + 1) + 1e-9);
    check.that(above > 0, "false_alarm_rate", false_alarm_rate, "at least 1/", rows + 1, " with ",
               rows, " held-out rows; fit more rows, or raise options.held_out_rows");
    return held_out_scores_[rows - std::min(above, rows)];
  }

  /// The scores of the held-out rows, rising.
  const Eigen::VectorXd& held_out_scores() const { return held_out_scores_; }

 private:
  template <class Measure>
  Eigen::VectorXd map_blocks(std::string_view caller, const DataView& X,
                             const Measure& measure) const {
    detail::Check(caller).data_with_columns("X", X, dimension_, threads_);
    Eigen::VectorXd result(X.rows());
    detail::PerThread<Block<double>> blocks(threads_);
    detail::parallel_for(X.blocks(), threads_, [&](Index b, int thread) {
      Block<double>& x = blocks.get(thread);
      X.load(b, x);
      detail::store_block(measure(x, thread), b, result);
    });
    return result;
  }

  detail::AnomalyScorer scorer_;
  Index dimension_;
  int threads_;
  Eigen::VectorXd held_out_scores_;
};

/// Learns what the rows of X are like. They may have any units, constant, dependent or integer
/// columns, and some anomalies among them.
UNNORM_LAZY AnomalyDetector fit_anomaly_detector(const DataView& X,
                                                 const AnomalyOptions& options = {}) {
  constexpr Index kMinTrainingRows = 10;
  constexpr Index kMaxHeldOutRows = 100'000;
  const detail::Check check("fit_anomaly_detector");
  check.data("X", X, options.threads);
  check.that(X.rows() >= kMinTrainingRows + 2, "the number of rows of X", X.rows(), "at least ",
             kMinTrainingRows + 2);
  check.between("options.held_out_rows", options.held_out_rows, 0, X.rows() - kMinTrainingRows);
  const detail::SerialEigen serial;

  AnomalySummary summary{.held_out_rows = options.held_out_rows > 0
                                              ? options.held_out_rows
                                              : std::min(X.rows() / 5, kMaxHeldOutRows)};
  // More rows would add time, and little else. A wide table gets fewer, as each costs more.
  const Index enough = std::clamp<Index>(200'000 / X.cols(), 512, 4096);
  summary.training_rows = std::min(X.rows() - summary.held_out_rows, enough);
  std::vector<Index> order(X.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(options.seed, "anomaly rows").shuffle(order);
  detail::AnomalyScorer scorer(X.gather<double>(std::span(order).first(summary.training_rows)),
                               X.epsilon(), options, summary);
  return {std::move(scorer), X.gather<double>(std::span(order).last(summary.held_out_rows)),
          summary, options.threads};
}

}  // namespace unnorm
