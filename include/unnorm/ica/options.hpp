// Options and summary of ICA.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <vector>

#include "unnorm/core/ranks.hpp"
#include "unnorm/nce/summary.hpp"

namespace unnorm {

/// What `fit_ica` assumes of the sources.
enum class IcaDensity {
  learned,   ///< Nothing: each source's density is estimated.
  laplace,   ///< Laplace. Right only for sources with a sharp peak and heavy tails.
  logistic,  ///< Logistic, as in Infomax. Right only for sources with heavy tails.
};

/// Options of `fit_ica`.
struct IcaOptions {
  /// The number of sources, found among as many principal components. 0 means the rank at the
  /// precision that the values have.
  Index components = 0;
  /// ν, the number of noise points for each data point, to be rounded to the square of a prime.
  /// 0 means a quarter as many as data points, but at least 16,000.
  double noise_ratio = 0;
  /// Selects the start and the noise. The same seed gives the same bits at any thread count.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The family of the sources' densities.
  IcaDensity density = IcaDensity::learned;
  /// The most rounds of refitting densities and noise. With k sources, the fit has converged when
  /// a round gains at most min(k, k² / 10) in log-likelihood. Sampling error is worth k² / 2.
  int max_rounds = 40;
  /// Called after each step; returning false cancels.
  ProgressCallback progress{};
  /// The processes that each pass a part of the rows; see `mpi_ranks`.
  Ranks ranks{};
};

/// How an ICA fit went. Iterations and evaluations count all rounds; the rest is of the last one.
struct IcaSummary : NceSummary {
  int rounds = 0;  ///< How often densities and noise were fitted.
  /// The components that are too close to Gaussian to be told from it. Two or more of them are not
  /// identified: any rotation among them fits as well.
  std::vector<Index> near_gaussian{};
  /// The rows that were left out of the fit: dropouts, spikes and bursts.
  std::vector<Index> outliers{};
  /// For each component, from 0 to 1: the correlation to expect between it and its best match in a
  /// fit to another recording of the same length.
  Eigen::VectorXd reliability{};

  /// The reliability from which a component counts as identified.
  static constexpr double kReliable = 0.95;

  /// Whether every component is reliable, and so should recur with other seeds and other data.
  bool identified() const {
    return std::all_of(reliability.begin(), reliability.end(),
                       [](double value) { return value >= kReliable; });
  }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const IcaSummary& summary) {
  stream << static_cast<const Summary&>(summary) << "noise          " << summary.noise
         << ", ν = " << summary.noise_ratio << '\n'
         << "overlap        " << summary.overlap << '\n'
         << "rounds         " << summary.rounds << '\n';
  if (!summary.outliers.empty()) {
    stream << "rows left out  " << summary.outliers.size() << ", as outliers\n";
  }
  if (!summary.near_gaussian.empty()) {
    stream << "near Gaussian  components (from 0)";
    for (const Index component : summary.near_gaussian) stream << ' ' << component;
    stream << '\n';
  }
  if (summary.identified()) return stream;
  stream << "unreliable     components (from 0)";
  for (Index i = 0; i < summary.reliability.size(); ++i) {
    if (summary.reliability[i] < IcaSummary::kReliable) stream << ' ' << i;
  }
  return stream << ": these are not identified\n";
}

}  // namespace unnorm
