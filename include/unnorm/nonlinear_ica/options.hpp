// Options and summary of nonlinear ICA.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Options of `fit_nonlinear_ica`.
struct NonlinearIcaOptions {
  /// The number of sources. 0 means the rank of the data.
  Index components = 0;
  /// The width of each hidden layer.
  std::vector<Index> hidden{64, 64};
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the held-out loss each time that it is taken; returning false cancels.
  ProgressCallback progress{};
  int max_epochs = 0;          ///< As in FlowOptions.
  Index batch_size = 256;      ///< As in FlowOptions.
  double learning_rate = 0;    ///< As in FlowOptions.
  double weight_decay = 0.03;  ///< As in FlowOptions.
  Index held_out_rows = 0;     ///< As in FlowOptions.
};

/// How nonlinear ICA went. Its losses are those of telling a held-out row's segment, in nats.
struct NonlinearIcaSummary : Summary {
  /// For each component, what it tells about a held-out row's segment beyond the others, in nats.
  Eigen::VectorXd information{};
  /// For each component, the largest size of its rank correlation with another, within segments.
  /// True sources have none.
  Eigen::VectorXd dependence{};
  /// The components that tell too little to be identified, or that depend on others.
  std::vector<Index> unidentified{};

  /// Whether the segments differ enough to identify every source, and all were separated.
  bool identified() const { return unidentified.empty(); }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const NonlinearIcaSummary& summary) {
  stream << static_cast<const Summary&>(summary) << "information   ";
  for (const double nats : summary.information) stream << ' ' << nats;
  stream << "\ndependence    ";
  for (const double correlation : summary.dependence) stream << ' ' << correlation;
  if (summary.identified()) return stream << '\n';
  stream << "\nunidentified   components (from 0)";
  for (const Index component : summary.unidentified) stream << ' ' << component;
  return stream
         << ": the segments differ too little for these, or they depend on each other within "
            "segments, as noise or a drift can make them\n";
}

}  // namespace unnorm
