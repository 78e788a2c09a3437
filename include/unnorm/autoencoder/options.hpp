// Options and summary of autoencoders, plain and variational.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Options of `fit_autoencoder`.
struct AutoencoderOptions {
  /// The width of each hidden layer of the encoder. The decoder mirrors them. With none, both are
  /// affine.
  std::vector<Index> hidden{128, 128};
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the held-out loss each time that it is taken; returning false cancels.
  ProgressCallback progress{};
  int max_epochs = 0;        ///< As in FlowOptions.
  Index batch_size = 256;    ///< As in FlowOptions.
  double learning_rate = 0;  ///< As in FlowOptions.
  double weight_decay = 0;   ///< As in FlowOptions.
  Index held_out_rows = 0;   ///< As in FlowOptions.
};

/// The distribution of a column, given the code.
enum class Likelihood {
  automatic,  ///< Bernoulli for a column of two values, and otherwise Gaussian.
  gaussian,   ///< Gaussian, with a variance for each column.
  bernoulli,  ///< Values are probabilities, from which 0 or 1 is drawn afresh on each pass.
};

/// Options of `fit_vae`.
struct VaeOptions {
  /// The width of each hidden layer of the encoder. The decoder mirrors them. With none, both are
  /// affine.
  std::vector<Index> hidden{128, 128};
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the held-out loss each time that it is taken; returning false cancels.
  ProgressCallback progress{};
  /// The distribution of the columns.
  Likelihood likelihood = Likelihood::automatic;
  int max_epochs = 0;        ///< As in FlowOptions.
  Index batch_size = 256;    ///< As in FlowOptions.
  double learning_rate = 0;  ///< As in FlowOptions.
  double weight_decay = 0;   ///< As in FlowOptions.
  Index held_out_rows = 0;   ///< As in FlowOptions.
};

/// How the fit of an autoencoder went. Its losses are means over the held-out rows: the squared
/// error of the scaled columns, or for a VAE minus the ELBO. The first is that of the linear start.
struct AutoencoderSummary : Summary {
  /// For each latent unit, by how much the error of the reconstructions grows if it is held at its
  /// mean, as a share of the scaled columns' variance.
  Eigen::VectorXd importance{};
  /// The latent units that are in use, the most important first.
  std::vector<Index> active_units{};
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const AutoencoderSummary& summary) {
  stream << static_cast<const Summary&>(summary) << "units in use   " << summary.active_units.size()
         << " of " << summary.importance.size() << ':';
  for (const Index unit : summary.active_units) stream << ' ' << unit;
  return stream << '\n';
}

}  // namespace unnorm
