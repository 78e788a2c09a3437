// Plain NCE in mini-batches.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "unnorm/contrast/logistic_contrast.hpp"
#include "unnorm/contrast/paired_verdict.hpp"
#include "unnorm/contrast/training_run.hpp"
#include "unnorm/contrast/with_constant.hpp"
#include "unnorm/nce/fit.hpp"

namespace unnorm {
namespace detail {

/// A batch as an objective. The batch must outlive it.
template <Real Scalar>
NceObjective<Scalar> as_objective(const AnyModel<Scalar>& model, const Batch<Scalar>& batch,
                                  int threads) {
  using Points = typename NceObjective<Scalar>::Points;
  return {model, Points(Points(), &batch.data), Points(Points(), &batch.noise), threads};
}

template <Real Scalar>
NceFit<AnyModel<Scalar>> train_nce(const AnyModel<Scalar>& own, const RowSource& X,
                                   std::optional<AnyNoise<Scalar>> noise,
                                   const TrainingOptions& options) {
  const Check check("train_nce");
  const int threads = options.threads;
  TrainingRun<Scalar> run(check, own, X, options);
  const bool chosen = !noise;
  if (noise) check_noise_suits<Scalar>(check, *noise, own.support(), own.dimension());
  if (noise) check_covers(check, "X", *noise, run.widest_view(), threads);
  const Support support = chosen || is_declared(own.support()) ? run.support() : noise->support();
  const AnyModel<Scalar> model = DefinedPart(own, support);
  const double ratio = options.noise_ratio > 0 ? options.noise_ratio : own.is_network() ? 1 : 8;

  run.fit_first_rows([&](const Eigen::MatrixXd& rows, NceOptions first) {
    first.noise_ratio = 8;
    const auto fit =
        chosen ? unnorm::fit_nce(model, rows, first) : unnorm::fit_nce(model, rows, *noise, first);
    noise = std::get<AnyNoise<Scalar>>(fit.noise.value());
    return Minimum{fit.estimates(), fit.summary};
  });
  if (!noise)
    noise =
        noise_like(check, pilot_rows(run.rows(), {}, options.seed), X.epsilon(), support, threads);

  run.require([&](const Check& part, const DataView& rows) {
    check_inside(part, rows, {}, support);
    check_covers(part, "X", *noise, rows, threads);
  });

  LogisticContrast<Scalar> loss(WithConstant<Scalar>{model}, threads);
  const Method<Scalar> method{
      std::ref(loss),
      [&](const Eigen::MatrixXd& rows, std::uint64_t seed) {
        Batch<Scalar> batch{copy_points(rows, *noise, threads)};
        const Index count = noise_count(check, ratio, batch.data.total_weight, rows.cols());
        batch.noise =
            SupportMask(support, batch.data)(draw_points(*noise, count, seed, "noise", threads));
        return batch;
      },
      [&](const Batch<Scalar>& batch, const Eigen::VectorXd& x, std::uint64_t seed) {
        return sketch_gradients(as_objective(model, batch, threads), x, seed);
      }};
  const Batch<Scalar> some = method.batch(run.rows(), options.seed);
  const NceObjective<Scalar> objective = as_objective(model, some, threads);
  const Minimum found = run.train(method, [&](const Eigen::VectorXd& theta) {
    Eigen::VectorXd all(theta.size() + 1);
    all << theta, matching_constant(objective, theta);
    return all;
  });
  const Index count = model.parameter_count();
  Normalizer normalizer{-found.x[count]};
  if (found.summary.finished()) {
    check_integrates(check, model, found.x, some.data);
    normalizer = settle_normalizer(check, objective, found.x, chosen);
  }
  // Adam ends within about a standard error of the optimum, in each parameter.
  const auto tolerance = static_cast<double>(count + 4);
  return {model,
          found.x.head(count),
          normalizer.log_partition,
          {found.summary,
           noise->name(),
           ratio,
           objective.evaluate(found.x).overlap,
           describe_support(objective, found.x),
           chosen,
           {},
           normalizer.error},
          *noise,
          {.noise_ratio = ratio, .seed = options.seed, .threads = threads, .tolerance = tolerance},
          support};
}

template <Model M>
NceFit<M> train_nce(const M& model, const RowSource& X,
                    std::optional<AnyNoise<typename M::Scalar>> noise,
                    const TrainingOptions& options) {
  return with_model(model, train_nce<typename M::Scalar>(model, X, std::move(noise), options));
}

}  // namespace detail

/// `fit_nce` by Adam, with fresh noise for each batch, until the loss on held-out rows stops
/// falling. X is a matrix or a callback; with a callback, memory does not depend on the rows given.
template <Model M>
NceFit<M> train_nce(const M& model, const RowSource& X, const TrainingOptions& options = {}) {
  return detail::train_nce(model, X, std::nullopt, options);
}

/// The same with the caller's noise.
template <Model M>
NceFit<M> train_nce(const M& model, const RowSource& X, const AnyNoise<typename M::Scalar>& noise,
                    const TrainingOptions& options = {}) {
  return detail::train_nce(model, X, std::optional(noise), options);
}

}  // namespace unnorm
