// The definitions of fit.hpp.
#pragma once

#include <numeric>

#include "unnorm/anomaly/fit.hpp"
#include "unnorm/anomaly/scorer.hpp"

namespace unnorm {

template <class>
AnomalyDetector::AnomalyDetector(const DataView& X, const AnomalyOptions& options)
    : dimension_(X.cols()), threads_(options.threads) {
  constexpr Index kMinTrainingRows = 10;
  constexpr Index kMaxHeldOutRows = 100'000;
  const detail::Check check("fit_anomaly_detector");
  check.data("X", X, options.threads);
  check.that(X.rows() >= kMinTrainingRows + 2, "the number of rows of X", X.rows(), "at least ",
             kMinTrainingRows + 2);
  check.between("options.held_out_rows", options.held_out_rows, 0, X.rows() - kMinTrainingRows);
  const detail::SerialEigen serial;

  summary.held_out_rows =
      options.held_out_rows > 0 ? options.held_out_rows : std::min(X.rows() / 5, kMaxHeldOutRows);
  // More rows would add time, and little else. A wide table gets fewer, as each costs more.
  const Index enough = std::clamp<Index>(200'000 / X.cols(), 512, 4096);
  summary.training_rows = std::min(X.rows() - summary.held_out_rows, enough);
  std::vector<Index> order(X.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(options.seed, "anomaly rows").shuffle(order);
  scorer_ = std::make_shared<const detail::AnomalyScorer>(
      X.gather<double>(std::span(order).first(summary.training_rows)), X.epsilon(), options,
      summary);
  held_out_scores_ = score(X.gather<double>(std::span(order).last(summary.held_out_rows)));
  std::sort(held_out_scores_.begin(), held_out_scores_.end());
}

template <class>
Eigen::VectorXd AnomalyDetector::score(const DataView& X) const {
  detail::Check("AnomalyDetector::score").data_with_columns("X", X, dimension_, threads_);
  const auto of_block = [&, scratch = Block<float>()](const Block<double>& x, Index rows) mutable {
    return scorer_->score(x, X.epsilon(), rows, scratch);
  };
  return detail::map_blocks<Eigen::VectorXd, double>(X, 1, threads_, of_block);
}

template <class>
Eigen::VectorXd AnomalyDetector::noise_score(const DataView& X) const {
  detail::Check("AnomalyDetector::noise_score").data_with_columns("X", X, dimension_, threads_);
  return detail::map_blocks<Eigen::VectorXd, double>(
      X, 1, threads_,
      [&](const Block<double>& x, Index rows) { return scorer_->surprisal(x, rows); });
}

template <class>
double AnomalyDetector::threshold(double false_alarm_rate) const {
  const detail::Check check("AnomalyDetector::threshold");
  check.that(false_alarm_rate > 0 && false_alarm_rate < 1, "false_alarm_rate", false_alarm_rate,
             "above 0 and below 1");
  const Index rows = held_out_scores_.size();
  const auto above = static_cast<Index>(false_alarm_rate * static_cast<double>(rows + 1) + 1e-9);
  check.that(above > 0, "false_alarm_rate", false_alarm_rate, "at least 1/", rows + 1, " with ",
             rows, " held-out rows; fit more rows, or raise options.held_out_rows");
  return held_out_scores_[rows - std::min(above, rows)];
}

}  // namespace unnorm
