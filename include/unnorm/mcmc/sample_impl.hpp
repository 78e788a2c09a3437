// `sample`, for a model and for a fit.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/mcmc/anneal.hpp"
#include "unnorm/mcmc/sample.hpp"
#include "unnorm/mcmc/through_noise.hpp"

namespace unnorm::detail {

inline void check_draw_count(const Check& check, Index rows, Index dimension) {
  check.between("rows", rows, 0, (Index{1} << 31) / dimension);
}

/// The guarded model on its declared support, or else on the reals.
template <Real Scalar>
AnyModel<Scalar> on_declared_support(const Check& check, const AnyModel<Scalar>& model) {
  check_support_size(check, model.support(), model.dimension());
  return guarded(model, is_declared(model.support())
                            ? model.support()
                            : ProductSet(model.dimension(), Domain::reals()));
}

template <Real Scalar>
Draws<Scalar> sample(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters, Index rows,
                     const SampleOptions& options) {
  const Check check("sample");
  check.size("parameters", parameters.size(), model.parameter_count());
  check.finite("parameters", parameters);
  check_draw_count(check, rows, model.dimension());
  check.threads(options.threads);
  check.positive("options.tolerance", options.tolerance);
  const Population<Scalar> population =
      anneal(check, on_declared_support(check, model), parameters, {},
             {options.seed, options.threads, options.progress, 0, rows, options.tolerance});
  if (population.cancelled) {
    return {Matrix<Scalar>(0, model.dimension()), population.log_partition, kInfinity<>};
  }
  return {draws_from(population, rows, options.seed), population.log_partition,
          population.log_partition_error, population.effective_size};
}

template <Real Scalar>
Matrix<Scalar> sample_fit(const Check& check, const AnyModel<Scalar>& model,
                          const Eigen::VectorXd& parameters, const AnyNoise<Scalar>* noise,
                          const Eigen::MatrixXd& known, Index rows, std::uint64_t seed,
                          int threads) {
  check_draw_count(check, rows, model.dimension());
  check.threads(threads);
  if (rows == 0) return Matrix<Scalar>(0, model.dimension());
  // A fit's own noise and chains have the same seeds, which the draws must not share.
  const std::uint64_t own_seed = Random(seed, "draws of a fit").bits();
  Eigen::MatrixXd points = known;
  if (noise != nullptr) {
    const ThroughNoise<Scalar> through(model, parameters, *noise, own_seed, threads);
    if (through.is_affordable()) return through.draw(rows, through.steps());
    if (!is_declared(model.support())) {
      check.fail(Cause::not_mixed,
                 "the noise covers the model too poorly to draw through, and does ",
                 "not say where it lives; declare the model's support with with_support");
    }
    points = through.rough_points();
  }
  return draws_from(anneal(check, on_declared_support(check, model), parameters, points,
                           {.seed = own_seed, .threads = threads, .draws = rows}),
                    rows, own_seed);
}

}  // namespace unnorm::detail
