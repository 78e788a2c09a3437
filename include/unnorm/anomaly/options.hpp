// The options of the anomaly detector, and what its fit reports.
#pragma once

#include <cstdint>
#include <ostream>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `fit_anomaly_detector`.
struct AnomalyOptions {
  /// Selects the held-out rows and all else that is random, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The rows that are kept from training, to set thresholds by. A false-alarm rate α needs at
  /// least 1/α − 1. 0 means a fifth of the rows, but at most 100,000.
  Index held_out_rows = 0;
  /// Called after each size of mixture is tried. Returning false ends that search; the detector
  /// still works.
  ProgressCallback progress{};
};

/// How the fit of an anomaly detector went.
struct AnomalySummary {
  Status status = Status::converged;  ///< Status::cancelled if the callback ended the training.
  Index training_rows = 0;            ///< The rows that the score was learnt from.
  Index held_out_rows = 0;            ///< The rows that thresholds are set by.
  Index constant_columns = 0;         ///< Those that are constant in the training rows.
  Index components = 0;               ///< The number of Gaussians that suited the rows best.

  /// Whether the training ran to its end.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
UNNORM_LAZY std::ostream& operator<<(std::ostream& stream, const AnomalySummary& summary) {
  return stream << "status            " << summary.status << '\n'
                << "training rows     " << summary.training_rows << '\n'
                << "held-out rows     " << summary.held_out_rows << '\n'
                << "constant columns  " << summary.constant_columns << '\n'
                << "components        " << summary.components << '\n';
}

}  // namespace unnorm
