// Conditional and ranking NCE on the engine: steps with the pairwise logistic loss, and negatives
// with the ranking loss.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/contrast/fit.hpp"
#include "unnorm/contrast/pseudolikelihood_impl.hpp"
#include "unnorm/contrast/response_sampler.hpp"
#include "unnorm/contrast/step_sampler.hpp"
#include "unnorm/engine/default_support.hpp"
#include "unnorm/engine/sandwich.hpp"
#include "unnorm/engine/train.hpp"

namespace unnorm {

UNNORM_INLINE NoiseScale::NoiseScale(double all) : NoiseScale(Eigen::VectorXd::Constant(1, all)) {}

UNNORM_INLINE NoiseScale::NoiseScale(const DataView& each) {
  const detail::Check check("NoiseScale");
  values_ = detail::as_vector(check, "the scale", each);
  for (const double value : values_) check.positive("the scale", value);
}

namespace detail {

/// K for ranking NCE by default, at which its errors are within a few per cent of the least.
inline constexpr Index kDefaultNegatives = 20;

/// The Problem of either method, and the fit that its solution makes.
template <Real Scalar>
class PairedNce {
 public:
  /// The rows came in a type with this machine epsilon.
  PairedNce(const Check& check, const AnyModel<Scalar>& model, const DataView& rows, double epsilon,
            ContrastMethod<Scalar> method, NceOptions options)
      : method_(std::move(method)), options_(std::move(options)) {
    options_.progress = nullptr;
    const Index count = noise_per_row(check, options_.noise_ratio);
    const Eigen::VectorXd& weights = options_.weights;
    if (!method_.responses) {
      support_ = default_support(model, rows, weights);
      steps_.emplace(check, pilot_rows(rows, weights, options_.seed), epsilon, support_,
                     method_.scale, count, options_.threads);
      problem_.emplace(Problem<Scalar>{check, guarded(model, support_), *steps_,
                                       pairwise_logistic<Scalar>, false});
      return;
    }
    const ResponseNoise<Scalar> noise(check, model.support(), rows, weights, epsilon,
                                      *method_.responses, method_.noise ? &*method_.noise : nullptr,
                                      options_.threads);
    support_ = noise.support();
    negatives_.emplace(check, noise, method_.noise.has_value(),
                       count > 0 ? count : kDefaultNegatives, options_.threads);
    problem_.emplace(Problem<Scalar>{check, guarded(model, noise.row_support()), *negatives_,
                                     ranking<Scalar>, false, noise.first()});
  }

  const Problem<Scalar>& problem() const { return *problem_; }

  UnnormalizedFit<AnyModel<Scalar>> result(const Solution<Scalar>& found) const {
    return {problem_->model,
            found.parameters(),
            {found.minimum.summary, problem_->sampler.name(), found.contrast.batch.per_row,
             steps_ ? steps_->scale() : Eigen::VectorXd(), support_, found.unbounded},
            method_,
            options_};
  }

 private:
  SerialEigen serial_;
  ContrastMethod<Scalar> method_;
  NceOptions options_;
  Support support_;  // of the noise
  std::optional<StepSampler<Scalar>> steps_;
  std::optional<ResponseSampler<Scalar>> negatives_;
  std::optional<Problem<Scalar>> problem_;
};

/// Y, or if X is not null, a view of `storage` that has been set to X and Y side by side.
template <Real Scalar>
DataView paired_rows(const Check& check, const AnyModel<Scalar>& model, const DataView* X,
                     const DataView& Y, const NceOptions& options, Eigen::MatrixXd& storage) {
  if (X == nullptr) return Y;
  return storage = joined_columns(check, *X, Y, model.dimension(), model.support(), options.weights,
                                  options.threads);
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> fit_paired(const AnyModel<Scalar>& model, const DataView* X,
                                             const DataView& Y,
                                             const ContrastMethod<Scalar>& method,
                                             const NceOptions& options) {
  const Check check(method.responses ? "fit_ranking_nce" : "fit_conditional_nce");
  Eigen::MatrixXd storage;
  const DataView rows = paired_rows(check, model, X, Y, options, storage);
  check_fit(check, model, rows, options);
  const NceOptions used = with_prior(model, rows, options);
  const PairedNce<Scalar> nce(check, model, rows, Y.epsilon(), method, used);
  return nce.result(solve(nce.problem(), rows, used));
}

template <Real Scalar>
UnnormalizedFit<AnyModel<Scalar>> train_paired(const AnyModel<Scalar>& model, const DataView* X,
                                               const RowSource& Y,
                                               const ContrastMethod<Scalar>& method,
                                               const TrainingOptions& options) {
  const Check check(method.responses ? "train_ranking_nce" : "train_conditional_nce");
  // A network gains more from further rows than from further noise.
  const Index count = method.responses ? (model.is_network() ? 4 : kDefaultNegatives)
                                       : (model.is_network() ? 2 : 8);
  const NceOptions kept =
      trained_options(options, model.parameter_count(), static_cast<double>(count));
  Eigen::MatrixXd storage;
  const RowSource rows = X != nullptr
                             ? paired_rows(check, model, X, Y.matrix().value(), kept, storage)
                             : RowSource(storage);
  RowStream stream(check, X != nullptr ? rows : Y, model.dimension(), options);
  check_inside(check, stream.seen(), {}, model.support());
  const PairedNce<Scalar> nce(check, model, stream.seen(), Y.epsilon(), method, kept);
  return nce.result(train(nce.problem(), stream, options));
}

template <Real Scalar>
Inference infer_paired(const UnnormalizedFit<AnyModel<Scalar>>& fit, const DataView* X,
                       const DataView& Y, const InferenceOptions& options) {
  constexpr Index kMostPerRow = 128;  // the Hessian of a term's loss takes time K³
  const Check check("infer");
  const Index count = fit.model.parameter_count();
  check_reported(check, options, count, false);
  check.size("fit.parameters", fit.parameters.size(), count);
  NceOptions again = fit.options;
  again.start = fit.parameters;
  again.starts = 1;
  Eigen::MatrixXd storage;
  const DataView rows = paired_rows(check, fit.model, X, Y, again, storage);
  const Sampling sampling{
      options, again.weights,         fit.summary.unbounded, false, again.tolerance,
      0,       /*has_constant=*/false};
  if (fit.method.pseudolikelihood) return infer_pseudolikelihood(check, fit, rows, again, sampling);
  check.between("the fit's noise_ratio", fit.summary.noise_ratio, 1, kMostPerRow);
  check_fit(check, fit.model, rows, again);
  const PairedNce<Scalar> nce(check, fit.model, rows, Y.epsilon(), fit.method, again);
  const Solution<Scalar> found = find_optimum(nce.problem(), rows, again);
  return sandwich(check, found.contrast, Limits(check, again, count, found.start, false),
                  found.start, sampling);
}

}  // namespace detail
}  // namespace unnorm
