// The options and the result of `fit_neural_density`.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/neural_energy.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Options of `fit_neural_density`. Those that TrainingOptions has too mean the same here.
struct NeuralOptions {
  /// ν, the number of noise points for each data point. 0 means 1.
  double noise_ratio = 0;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most batches to train a network on.
  int max_iterations = 16000;
  /// A change of the held-out loss counts if it exceeds this, once summed over the held-out rows.
  double tolerance = 0.5;
  /// Called with the held-out loss, which jumps when the noise is refitted; false cancels.
  ProgressCallback progress{};
  /// The number of data points in a batch.
  Index batch_size = 512;
  /// Adam's first rate.
  double learning_rate = 0.01;
  /// The number of rows to hold out. 0 chooses it.
  Index held_out_rows = 0;
  /// Each step shrinks the weights by this share of the rate.
  double weight_decay = 0.05;
  /// The width of each hidden layer.
  std::vector<Index> hidden{64, 64, 64, 64};
  /// The number of Gaussians in the base. 0 chooses between one, many and a flow, on the held-out
  /// rows.
  Index base_components = 0;
  /// How often training pauses to refit the noise to the model.
  int noise_refits = 1;
  /// Whether a flow may be the noise and the base, where the held-out rows gain by it.
  bool adversarial = true;
};

/// How the fit of a neural density went. Its losses are NCE's, on the held-out rows.
struct NeuralSummary : Summary {
  std::string noise{};             ///< The last noise that was used.
  double log_likelihood = 0;       ///< The mean log-density of the held-out rows.
  double base_log_likelihood = 0;  ///< The same under the base alone.
  double log_partition_error = 0;  ///< The standard error of ln Z, and so of every log-density.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const NeuralSummary& summary);

/// A normalised density: a NeuralEnergy over the whitened variables z = whitening · (x − mean).
template <Real Scalar = float>
struct NeuralDensity {
  Eigen::VectorXd mean;          ///< Of the training rows.
  Eigen::MatrixXd whitening;     ///< d × d.
  double log_abs_det;            ///< ln |det whitening|.
  NeuralEnergy<Scalar> model;    ///< ln φ(z).
  AnyNoise<Scalar> noise;        ///< The last noise that was used, over z.
  Eigen::VectorXd parameters{};  ///< The network's weights.
  double log_partition = 0;      ///< ln ∫ φ(z) dz.
  NeuralSummary summary{};       ///< How the fit went.

  /// The normalised log-density of each row of X.
  Eigen::VectorXd log_density(const DataView& X, int threads = 0) const;
  /// The same under the base alone, to show what the network adds.
  Eigen::VectorXd base_log_density(const DataView& X, int threads = 0) const;
  /// The same under the noise.
  Eigen::VectorXd noise_log_density(const DataView& X, int threads = 0) const;
  /// So many draws from the density, a row each.
  Eigen::MatrixXd sample(Index rows, std::uint64_t seed = 0, int threads = 0) const;
  /// The same from the noise: the negatives that the network was last trained against.
  Eigen::MatrixXd noise_sample(Index rows, std::uint64_t seed = 0, int threads = 0) const;
  /// z for each row of X.
  Matrix<Scalar> whiten(const DataView& X, int threads = 0) const;
};

}  // namespace unnorm
