// Conditional and ranking NCE in mini-batches.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/contrast/fit_conditional_nce.hpp"
#include "unnorm/contrast/fit_ranking_nce.hpp"
#include "unnorm/contrast/training_run.hpp"

namespace unnorm {
namespace detail {

/// Trains a paired loss on batches from `method`. The columns before `first` are covariates.
template <Real Scalar>
Minimum train_paired(const Check& check, TrainingRun<Scalar>& run, PairedContrast<Scalar>& contrast,
                     Method<Scalar> method, Index first) {
  method.loss = std::ref(contrast);
  method.sketch = [&](const Batch<Scalar>& batch, const Eigen::VectorXd& x, std::uint64_t seed) {
    return contrast.sketch(batch, x, seed);
  };
  Minimum found = run.train(method, [](Eigen::VectorXd theta) {
    theta.conservativeResizeLike(Eigen::VectorXd::Zero(theta.size() + 1));
    return theta;
  });
  // No Z is claimed, and what a network does far from all data and noise has no bearing on its fit.
  if (found.summary.converged() && !contrast.model().is_network()) {
    check_integrates(check, contrast.model(), found.x, plain_points<Scalar>(run.rows()), first);
  }
  found.x.conservativeResize(found.x.size() - 1);
  return found;
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> train_conditional(const AnyModel<Scalar>& own, const RowSource& X,
                                                    const NoiseScale* scale,
                                                    const TrainingOptions& options) {
  const Check check("train_conditional_nce");
  const Index count = noise_per_point(check, options.noise_ratio, own.is_network() ? 2 : 8);
  TrainingRun<Scalar> run(check, own, X, options);
  const Support support = run.support();
  const AnyModel<Scalar> model = DefinedPart(own, support);
  run.require(
      [&](const Check& part, const DataView& rows) { check_inside(part, rows, {}, support); });
  ConditionalNoise<Scalar> noise(check, run.rows(), X.epsilon(), support, scale);
  run.fit_first_rows([&](const Eigen::MatrixXd& rows, NceOptions first) {
    first.noise_ratio = 8;
    const DataView view = rows;
    ConditionalRun<Scalar> pilot(check, model, view, X.epsilon(), scale, first);
    const auto fit = pilot.run();
    noise = pilot.noise();
    return Minimum{fit.parameters, fit.summary};
  });
  PairedContrast<Scalar> contrast(model, Pairing::conditional, options.threads);
  Method<Scalar> method;
  method.batch = [&](const Eigen::MatrixXd& rows, std::uint64_t seed) {
    return noise.pairs(rows, {}, count, seed, options.threads);
  };
  method.adapt = [&](const Eigen::VectorXd& x) { noise.adapt(contrast, run.rows(), x); };
  Minimum found = train_paired(check, run, contrast, std::move(method), 0);
  return {own, std::move(found.x), {found.summary, noise.name(), count, noise.scale(), support}};
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> train_ranking(const AnyModel<Scalar>& own, const RowSource& rows,
                                                Index responses, const AnyNoise<Scalar>* noise,
                                                const TrainingOptions& options) {
  const Check check("train_ranking_nce");
  const int threads = options.threads;
  const Index count =
      noise_per_point(check, options.noise_ratio, own.is_network() ? 4 : kDefaultNegatives);
  TrainingRun<Scalar> run(check, own, rows, options);
  const DataView seen = run.widest_view();
  Negatives<Scalar> negatives(check, own.support(), seen, {}, rows.epsilon(), responses, noise,
                              threads);
  check_covers(check, "the responses", negatives.noise(),
               seen.middle_cols(negatives.first(), responses), threads);
  const Support support = negatives.row_support();
  run.require([&](const Check& part, const DataView& some) {
    check_inside(part, some, {}, support);
    check_covers(part, "the responses", negatives.noise(),
                 some.middle_cols(negatives.first(), responses), threads);
  });
  run.fit_first_rows([&](const Eigen::MatrixXd& some, const NceOptions& first) {
    const auto fit = rank_rows(check, own, some, negatives, noise == nullptr, first);
    return Minimum{fit.parameters, fit.summary};
  });
  PairedContrast<Scalar> contrast(DefinedPart(own, support), Pairing::ranking, threads);
  Method<Scalar> method;
  method.batch = [&](const Eigen::MatrixXd& some, std::uint64_t seed) {
    return negatives.pairs(some, {}, count, seed, threads);
  };
  Minimum found = train_paired(check, run, contrast, std::move(method), negatives.first());
  return {
      own, std::move(found.x), {found.summary, negatives.name(), count, {}, negatives.support()}};
}

}  // namespace detail

/// `fit_conditional_nce` in mini-batches, as `train_nce` is for `fit_nce`.
template <Model M>
UnnormalizedFit<M> train_conditional_nce(const M& model, const RowSource& X,
                                         const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_conditional<typename M::Scalar>(model, X, nullptr, options));
}

/// The same with steps of the caller's scale.
template <Model M>
UnnormalizedFit<M> train_conditional_nce(const M& model, const RowSource& X,
                                         const NoiseScale& scale,
                                         const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_conditional<typename M::Scalar>(model, X, &scale, options));
}

/// `fit_ranking_nce` in mini-batches, for rows whose last `responses` columns are Y. The negatives
/// come from noise like Y, anew for each batch.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const RowSource& rows, Index responses,
                                     const TrainingOptions& options = {}) {
  return detail::with_model(
      model, detail::train_ranking<typename M::Scalar>(model, rows, responses, nullptr, options));
}

/// The same with the caller's noise, whose dimension is the number of responses.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const RowSource& rows,
                                     const AnyNoise<typename M::Scalar>& noise,
                                     const TrainingOptions& options = {}) {
  return detail::with_model(model, detail::train_ranking<typename M::Scalar>(
                                       model, rows, noise.dimension(), &noise, options));
}

/// The same for covariates and responses in two matrices, which are copied into one.
template <Model M>
UnnormalizedFit<M> train_ranking_nce(const M& model, const DataView& X, const DataView& Y,
                                     const TrainingOptions& options = {}) {
  const Eigen::MatrixXd rows =
      detail::joined_columns(detail::Check("train_ranking_nce"), X, Y, model.dimension(),
                             AnyModel<typename M::Scalar>(model).support(), {}, options.threads);
  return train_ranking_nce(model, rows, Y.cols(), options);
}

}  // namespace unnorm
