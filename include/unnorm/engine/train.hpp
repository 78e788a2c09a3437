// Fitting a Problem in mini-batches.
#pragma once

#include "unnorm/engine/row_stream.hpp"
#include "unnorm/engine/solve.hpp"

namespace unnorm::detail {

/// How a model is trained that gets no first fit in full batch: a large one, or a network.
struct Schedule {
  int adaptations = 1;  ///< How often training pauses, within its first third, to adapt the noise.
  int patience = 4;     ///< As in AdamOptions.
};

/// Whether so small a job is done sooner in one batch than in many. A caller who sets the rate, or
/// limits the steps, gets
/// Adam all the same.
template <Real Scalar>
bool suits_one_batch(const AnyModel<Scalar>& model, const RowStream& stream,
                     const TrainingOptions& options) {
  return !model.is_network() && stream.rows() <= 4 * RowStream::kFirstRows &&
         model.parameter_count() <= 2000 && options.learning_rate == 0 &&
         options.max_iterations >= TrainingOptions{}.max_iterations;
}

/// The options that a trained fit keeps for `infer`, with this ν unless the caller gave one. Adam
/// ends within about a standard error of the optimum in each parameter, which sets the tolerance.
inline NceOptions trained_options(const TrainingOptions& options, Index parameters, double ratio) {
  return {.noise_ratio = options.noise_ratio > 0 ? options.noise_ratio : ratio,
          .seed = options.seed,
          .threads = options.threads,
          .tolerance = static_cast<double>(parameters + 4)};
}

/// The fit by Adam to the rows of a stream, until the loss on its held-out rows stops falling.
/// Throws FitError if that would mean nothing.
template <Real Scalar>
Solution<Scalar> train(const Problem<Scalar>& problem, RowStream& stream,
                       const TrainingOptions& options, const Schedule& schedule = {});

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/engine/train_impl.hpp"
#endif
