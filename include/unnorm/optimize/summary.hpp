// What a minimisation reports.
#pragma once

#include <ostream>

#include "unnorm/core/progress.hpp"

namespace unnorm {

/// How a minimisation went.
struct Summary {
  Status status = Status::iteration_limit;  ///< Why it stopped.
  int iterations = 0;                       ///< Steps taken.
  int evaluations = 0;                      ///< Calls of the objective.
  double initial_loss = 0;                  ///< The objective at the start.
  double loss = 0;                          ///< The objective at the result.
  double gradient_norm = 0;                 ///< The Euclidean norm of its gradient there.

  /// Whether the stopping rule was met.
  bool converged() const { return status == Status::converged; }

  /// Whether the search ended because it could get no further. Only then does a fit check that its
  /// result is a meaningful optimum.
  bool finished() const { return converged() || status == Status::stalled; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const Summary& summary) {
  return stream << "status         " << summary.status << '\n'
                << "iterations     " << summary.iterations << '\n'
                << "evaluations    " << summary.evaluations << '\n'
                << "loss           " << summary.loss << " (from " << summary.initial_loss << ")\n"
                << "gradient norm  " << summary.gradient_norm << '\n';
}

}  // namespace unnorm
