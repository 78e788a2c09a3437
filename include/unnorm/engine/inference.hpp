// What `infer` reports: error bars, and criteria for choosing between models.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "unnorm/core/ranks.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// How the rows of a fit were sampled. By default they are independent, and a weight is a number of
/// repetitions.
struct InferenceOptions {
  /// A label for each row. Rows with the same label may depend on each other in any way, like the
  /// measurements of one subject or a stretch of a time series. Empty means no groups.
  Eigen::VectorXd groups{};
  /// Whether the fit's weights are sampling weights, the inverse of each row's chance to be kept.
  /// Their scale then does not matter. With groups, both kinds of weight give the same result.
  bool sampling_weights = false;
  /// The positions to report, among θ followed by c; empty means all. A model of more than 5,000
  /// parameters needs this, and each then takes about as long as the fit.
  std::vector<Index> parameters{};
  /// For an NceFit: the processes that each pass the rows that they fitted; see `mpi_ranks`.
  Ranks ranks{};
};

/// The uncertainty of a fit. Vectors and matrices run over θ, and then c = −ln Z, or over the
/// parameters that were chosen.
struct Inference {
  Eigen::VectorXd estimates{};        ///< θ, then c.
  Eigen::MatrixXd covariance{};       ///< The sandwich, which holds for a wrong model too.
  Eigen::VectorXd standard_errors{};  ///< The roots of its diagonal.
  /// NCIC₂ of Matsuda, Uehara and Hyvärinen (2021), in nats: the model with the least is best.
  double ncic = 0;
  /// Their NCIC₁, which does not assume that the model is right, but varies more.
  double robust_ncic = 0;
  /// How many samples of the model the noise points were worth: (Σ w)² / Σ w², with w = pₘ / pₙ.
  double effective_noise_size = 0;
  /// The positions that can change together and leave the density as it is. Their variance is ∞.
  std::vector<Index> unidentified{};
  /// The positions that were frozen, or ended at a bound or at 0 under the L1 penalty. They are
  /// taken as known, and their variance is 0.
  std::vector<Index> held{};
  /// With groups or sampling weights, the degrees of freedom of each standard error, for intervals
  /// by Student's t. Otherwise it is empty, and intervals are normal.
  Eigen::VectorXd degrees_of_freedom{};

  /// False for conditional and ranking NCE, which have no c, and whose criteria are NaN.
  bool has_constant = true;
  /// The name of each estimate, such as "J(3, 7)".
  std::vector<std::string> names{};

  /// The lower and upper ends of a confidence interval for each estimate, in two columns.
  Eigen::MatrixXd intervals(double level = 0.95) const;
};

/// Prints each estimate with its standard error and 95% interval, and then the criteria.
std::ostream& operator<<(std::ostream& stream, const Inference& inference);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/engine/inference_impl.hpp"
#endif
