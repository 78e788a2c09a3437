// Anomaly detection: the detector, its thresholds and its fit. scorer.hpp explains the score.
#pragma once

#include <memory>

#include "unnorm/anomaly/options.hpp"
#include "unnorm/core/data_view.hpp"

namespace unnorm {
namespace detail {
class AnomalyScorer;
}  // namespace detail

/// Scores rows by how unlike the training rows they are.
class AnomalyDetector {
 public:
  AnomalySummary summary{};  ///< How the fit went.

  /// The same as `fit_anomaly_detector`.
  UNNORM_LAZY AnomalyDetector(const DataView& X, const AnomalyOptions& options);

  /// A finite score for each row of X: about 0 for a typical row, and larger for a stranger one.
  UNNORM_LAZY Eigen::VectorXd score(const DataView& X) const;

  /// One part of the score: −ln p under the Gaussian mixtures, in nats above its median.
  UNNORM_LAZY Eigen::VectorXd noise_score(const DataView& X) const;

  /// A new row like those fitted scores above this with a probability of at most
  /// `false_alarm_rate`. It is an order statistic of the held-out scores, so that holds on average
  /// over fits, whatever the distribution. Throws if too few rows were held out for the rate.
  UNNORM_LAZY double threshold(double false_alarm_rate) const;

  /// The scores of the held-out rows, rising.
  const Eigen::VectorXd& held_out_scores() const { return held_out_scores_; }

 private:
  template <class>
  friend struct detail::Fields;
  AnomalyDetector() = default;

  std::shared_ptr<const detail::AnomalyScorer> scorer_;
  Index dimension_ = 0;
  int threads_ = 0;
  Eigen::VectorXd held_out_scores_;
};

/// Learns what the rows of X are like. They may have any units, constant, dependent or integer
/// columns, and some anomalies among them.
UNNORM_LAZY AnomalyDetector fit_anomaly_detector(const DataView& X,
                                                 const AnomalyOptions& options = {}) {
  return {X, options};
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/anomaly/fit_impl.hpp"
#endif
