// Training a neural energy on a given base: NCE in mini-batches against noise that follows the
// model, then ln Z by importance sampling.
#pragma once

#include <algorithm>

#include "unnorm/contrast/logistic_contrast.hpp"
#include "unnorm/contrast/neural_density.hpp"
#include "unnorm/contrast/neural_noise.hpp"
#include "unnorm/contrast/row_stream.hpp"
#include "unnorm/contrast/trainer.hpp"

namespace unnorm::detail {

/// Completes a NeuralDensity that has its whitening, model, first noise and starting parameters.
template <Real Scalar>
class NeuralTraining {
 public:
  /// The arguments must outlive this object.
  NeuralTraining(NeuralDensity<Scalar>& fit, RowStream& stream, const TrainingOptions& options)
      : fit_(fit),
        stream_(stream),
        options_(options),
        start_(fit.parameters),
        loss_(fit.model, options.threads),
        seeds_(options.seed, "neural density") {}

  /// Trains in stages, and between them refits the noise with up to so many components.
  void run(int refits, Index components) {
    constexpr Index kPointsForRefit = 1 << 15;
    NeuralSummary& summary = fit_.summary;
    for (int left = refits; left > 0 && summary.status != Status::cancelled; --left) {
      run_stage(options_.max_iterations / (3 * refits));
      if (summary.status == Status::cancelled) break;
      fit_.noise = as_noise<Scalar>(
          refit_mixture(drawn(kPointsForRefit), components, seeds_.bits(), options_.threads));
    }
    if (summary.status != Status::cancelled) {
      run_stage(options_.max_iterations - summary.iterations);
    }
    normalize();
  }

 private:
  void run_stage(int steps) {
    constexpr Index kHeldOutNoise = 1 << 14;
    const Summary before = fit_.summary;
    AdamOptions adam = stage_options(options_, static_cast<double>(stream_.held_out().rows()),
                                     before.iterations, steps);
    adam.patience = 5;
    const Index noise_rows = noise_count(Check("fit_neural_density"), options_.noise_ratio,
                                         stream_.batch_size(), fit_.mean.size());
    const auto next = [&](std::uint64_t seed) {
      return batch(stream_.next(stream_.batch_size()), noise_rows, seed);
    };
    const Batch<Scalar> held_out = batch(stream_.held_out(), kHeldOutNoise, seeds_.bits());
    const Minimum minimum =
        train<Scalar>(std::ref(loss_), next, held_out, fit_.parameters, adam, seeds_.bits());
    fit_.parameters = minimum.x;
    static_cast<Summary&>(fit_.summary) = minimum.summary;
    // Losses under different noise do not compare, so the first is taken under this noise too.
    fit_.summary.initial_loss = loss_(held_out, start_, nullptr);
    fit_.summary.evaluations = fit_.summary.iterations += before.iterations;
  }

  /// The loss alone leaves ln Z within a few hundredths of 0. Sampling removes that error.
  void normalize() {
    constexpr Index kPoints = 1 << 18;
    const ImportanceSample last = drawn(kPoints);
    fit_.log_partition = last.log_partition;
    NeuralSummary& summary = fit_.summary;
    summary.log_partition_error = last.error();
    summary.noise = fit_.noise.name();
    summary.log_likelihood = fit_.log_density(stream_.held_out(), options_.threads).mean();
    summary.base_log_likelihood =
        fit_.base_log_density(stream_.held_out(), options_.threads).mean();
  }

  Batch<Scalar> batch(const Eigen::MatrixXd& rows, Index noise_rows, std::uint64_t seed) const {
    if (rows.rows() == 0) return {};
    const Matrix<Scalar> Z = whitened<Scalar>(rows, fit_.mean, fit_.whitening, 1);
    return {copy_points(Z, fit_.noise, options_.threads),
            draw_points(fit_.noise, noise_rows, seed, "noise", options_.threads)};
  }

  ImportanceSample drawn(Index count) {
    return {AnyModel<Scalar>(fit_.model),
            fit_.parameters,
            fit_.noise,
            count,
            seeds_.bits(),
            options_.threads};
  }

  NeuralDensity<Scalar>& fit_;
  RowStream& stream_;
  const TrainingOptions& options_;
  Eigen::VectorXd start_;
  LogisticContrast<Scalar> loss_;
  Random seeds_;
};

}  // namespace unnorm::detail
