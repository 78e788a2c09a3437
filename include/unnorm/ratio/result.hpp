// The result of estimating a density ratio.
#pragma once

#include <memory>
#include <ostream>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/errors.hpp"
#include "unnorm/core/progress.hpp"

namespace unnorm {
namespace detail {

struct BridgeTerm;
class CodeTerms;
class CommonFrame;

}  // namespace detail

/// One term of the log-ratio: that between two neighbouring waymarks.
struct Bridge {
  /// The fitted term, which DensityRatioFit::log_ratio evaluates. None stands for 0.
  std::shared_ptr<const detail::BridgeTerm> term{};
  /// How alike the two waymarks are: 1 if they cannot be told apart, and 0 if they never meet.
  double overlap = 0;
  /// For a model of the caller's, θ followed by c. The term is ln φ(x; θ) + c.
  Eigen::VectorXd parameters{};
  /// For the default model, whether a network improved on the ratio of fitted densities.
  bool has_network = false;
  /// Why its training stopped.
  Status status = Status::converged;
};

/// How the fit of a density ratio went.
struct DensityRatioSummary {
  Status status = Status::converged;  ///< That of a bridge which did not converge, if any.
  Index bridges = 0;                  ///< 1 means that no telescoping was needed.
  Index networks = 0;                 ///< The number of bridges that hold a network.
  double overlap = 1;                 ///< The least of any bridge.

  /// Whether every bridge met its stopping rule.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const DensityRatioSummary& summary) {
  return stream << "status    " << summary.status << '\n'
                << "bridges   " << summary.bridges << '\n'
                << "networks  " << summary.networks << '\n'
                << "overlap   " << summary.overlap << '\n';
}

/// An estimate of ln p(x)/q(x).
struct DensityRatioFit {
  Index dimension = 0;            ///< The number of variables.
  std::vector<Bridge> bridges{};  ///< The terms of the sum, from P to Q.
  double divergence = 0;          ///< KL(p ‖ q) in nats: the mean log-ratio over the rows of P.
  DensityRatioSummary summary{};  ///< How the fit went.
  int threads = 0;                ///< Those that `log_ratio` uses.
  /// For the default model, the coordinates that its bridges read.
  std::shared_ptr<const detail::CommonFrame> frame{};
  /// For the default model, the corrections for columns of codes.
  std::shared_ptr<const detail::CodeTerms> code_terms{};

  /// ln p(x)/q(x) for each row of X.
  UNNORM_LAZY Eigen::VectorXd log_ratio(const DataView& X) const;
};

}  // namespace unnorm
