// What `infer` reports: error bars, and criteria for choosing between models.
#pragma once

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/stats/normal_quantile.hpp"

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
};

/// The uncertainty of a fit. Vectors and matrices run over θ, and then c = −ln Z.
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

  /// The lower and upper ends of a confidence interval for each estimate, in two columns.
  Eigen::MatrixXd intervals(double level = 0.95) const {
    detail::Check("Inference::intervals")
        .that(level > 0 && level < 1, "level", level, "strictly between 0 and 1");
    const double normal = -detail::normal_quantile((1 - level) / 2);
    Eigen::MatrixXd ends(estimates.size(), 2);
    for (Index i = 0; i < estimates.size(); ++i) {
      const double z = degrees_of_freedom.size() > 0
                           ? detail::student_range(level, degrees_of_freedom[i])
                           : normal;
      ends(i, 0) = estimates[i] - z * standard_errors[i];
      ends(i, 1) = estimates[i] + z * standard_errors[i];
    }
    return ends;
  }
};

/// Prints each estimate with its standard error and 95% interval, and then the criteria.
inline std::ostream& operator<<(std::ostream& stream, const Inference& inference) {
  const Eigen::MatrixXd ends = inference.intervals();
  const auto cell = std::setw(14);
  stream << "      " << cell << "estimate" << cell << "std. error"
         << "  95% interval\n";
  for (Index i = 0; i < ends.rows(); ++i) {
    const auto among = [&](const std::vector<Index>& list) {
      return std::find(list.begin(), list.end(), i) != list.end();
    };
    // θ takes two bytes and one place.
    std::string name = i + 1 < ends.rows() ? detail::text("θ[", i, "]") : "c     ";
    if (i + 1 < ends.rows()) name.resize(std::max<std::size_t>(name.size(), 7), ' ');
    stream << name << cell << inference.estimates[i];
    if (among(inference.unidentified) || among(inference.held)) {
      stream << cell << (among(inference.held) ? "held" : "unidentified") << '\n';
      continue;
    }
    stream << cell << inference.standard_errors[i] << "  [" << ends(i, 0) << ", " << ends(i, 1)
           << "]\n";
  }
  return stream << "NCIC " << inference.ncic << ", effective noise size "
                << inference.effective_noise_size << '\n';
}

}  // namespace unnorm
