// The start that the caller or the model gives.
#pragma once

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/engine/solve.hpp"

namespace unnorm::detail {

/// The caller's start, else the model's own, else an empty vector. A model may have its parts
/// fitted for that, roughly.
template <Real Scalar>
Eigen::VectorXd known_start(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
                            const Eigen::VectorXd& given) {
  const auto fit_part = [&](const AnyModel<Scalar>& part, const DataView& rows,
                            const AnyNoise<Scalar>& noise) {
    const Support support = is_declared(part.support()) ? part.support() : noise.support();
    NoiseSampler<Scalar> sampler(check, noise, support, 5, 1);
    const Problem<Scalar> problem{check, guarded(part, support), sampler, logistic<Scalar>};
    return solve(problem, rows, {.threads = 1, .max_iterations = 100, .tolerance = 1e-2}).minimum.x;
  };
  Eigen::VectorXd start = given.size() > 0 ? given : model.start(X, fit_part);
  const std::string_view name = given.size() > 0 ? "options.start" : "the model's start";
  const Index count = model.parameter_count();
  if (start.size() > 0 && start.size() != count + 1) check.size(name, start.size(), count);
  check.finite(name, start);
  return start;
}

}  // namespace unnorm::detail
