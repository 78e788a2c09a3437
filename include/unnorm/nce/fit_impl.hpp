// Chooses the noise of `fit_nce`: the caller's, else a mixture like the data where that covers the
// model well, else the model's own samples.
#pragma once

#include <exception>
#include <optional>
#include <utility>

#include "unnorm/core/on_ranks.hpp"
#include "unnorm/engine/pseudolikelihood.hpp"
#include "unnorm/nce/fit.hpp"
#include "unnorm/nce/own_samples.hpp"
#include "unnorm/nce/plain.hpp"

namespace unnorm::detail {

/// One call of `fit_nce` without noise. Its arguments must outlive it.
template <Real Scalar>
class DefaultNce {
 public:
  using Fit = NceFit<AnyModel<Scalar>>;

  DefaultNce(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
             const NceOptions& options)
      : check_(check),
        X_(X),
        options_(options),
        model_(guarded(model, default_support(model, X, options.weights))) {}

  Fit run() {
    // In fewer variables, more noise makes up for poor noise.
    constexpr Index kSeveral = 4;
    // From here on a mixture is seldom good, so pseudo-likelihood, if cheap, is asked first.
    constexpr Index kMany = 16;
    const bool may_draw = X_.cols() >= kSeveral && !options_.log_partition &&
                          options_.max_iterations > 0 && !model_.is_network();
    const PlainNce<Scalar> plain(check_, model_, X_, X_.epsilon(), nullptr, options_);
    if (!may_draw) return plain.result(solve(plain.problem(), X_, options_));
    if (X_.cols() >= kMany && !is_joint(model_.support()) &&
        2 * model_.sweep_cost() <= static_cast<double>(X_.cols()) && find_start() &&
        (is_cancelled() || share_at_start(plain.problem()) < kGoodShare)) {
      return from_start();
    }
    std::optional<Fit> fit;
    try {
      Solution<Scalar> found = solve(plain.problem(), X_, options_);
      const double share = importance(found.contrast, found.minimum.x).effective_share;
      fit = plain.result(std::move(found));
      const double ratio =
          automatic_noise_ratio(X_.cols(), sample_count(options_.weights, X_), share);
      if (!fit->summary.finished() || ratio * share >= kLeastEffectiveRatio) return std::move(*fit);
    } catch (const FitError& error) {
      if (!may_be_poor_noise(error.cause()) || !find_start()) throw;
      return from_start();
    }
    try {
      Fit better = OwnSamples<Scalar>(check_, model_, X_, options_).fit(fit->parameters);
      keep_unbounded(better, fit->parameters, fit->summary.unbounded);
      return better;
    } catch (const FitError&) {
      return std::move(*fit);  // which passed its own checks, and is only less precise
    }
  }

 private:
  /// With less of its points effective, a mixture takes longer than chains for the same error.
  static constexpr double kGoodShare = 0.3;
  /// With fewer effective noise points for each row, the variance is up by more than a sixth.
  static constexpr double kLeastEffectiveRatio = 6;

  static bool may_be_poor_noise(Cause cause) {
    return cause == Cause::no_overlap || cause == Cause::unknown_normalizer ||
           cause == Cause::no_finite_optimum || cause == Cause::not_integrable;
  }

  /// Fits by pseudo-likelihood, once, and returns whether that gave a density to draw from.
  bool find_start() {
    constexpr Index kWindow = 8;
    if (std::exchange(tried_, true)) return start_.has_value();
    NceOptions rough = options_;
    rough.tolerance = std::max(options_.tolerance, 1e-4);
    rough.l1 *= kPairCount;
    rough.l2 *= kPairCount;
    rough.start.conservativeResize(std::min(rough.start.size(), model_.parameter_count()));
    // Among ranks a sample gives the start. A faint prior stands in for the rows that it lacks.
    Eigen::MatrixXd sample;
    if (X_.part().is_spread()) {
      Random random(options_.seed, "start rows");
      const Index most = std::max<Index>((Index{1} << 20) / X_.cols(), kPilotRows);
      sample = sample_rows(X_, options_.weights, most, random);
      rough.weights.resize(0);
      if (sample.rows() == most) rough.l2 += 0.01 / static_cast<double>(most);
    }
    try {
      const Pseudolikelihood<Scalar> method(
          check_, model_, sample.size() > 0 ? DataView(sample) : X_, rough, kWindow);
      Solution<Scalar> found = method.solve(rough);
      if (found.minimum.summary.status == Status::cancelled ||
          integrates(found.contrast.model, found.minimum.x,
                     typical_points(found.contrast.data()))) {
        start_ = std::move(found);
      }
    } catch (const FitError&) {
      return false;  // conditionals can be certain where the likelihood has an optimum
    }
    return start_.has_value();
  }

  bool is_cancelled() const { return start_->minimum.summary.status == Status::cancelled; }

  double share_at_start(const Problem<Scalar>& problem) const {
    const Eigen::MatrixXd rows = pilot_rows(X_, options_.weights, options_.seed);
    const Contrast<Scalar> pilot{model_, problem.loss,
                                 problem.sampler.draw(rows, {}, ~options_.seed, Stage::pilot),
                                 options_.threads};
    return importance(pilot, start_->minimum.x).effective_share;
  }

  Fit from_start() const {
    const Eigen::VectorXd theta = start_->parameters();
    if (is_cancelled()) {
      return {model_, theta, 0, {start_->minimum.summary}, {}, {}, model_.support()};
    }
    Fit fit = OwnSamples<Scalar>(check_, model_, X_, options_).fit(theta);
    keep_unbounded(fit, theta, start_->unbounded);
    return fit;
  }

  /// A parameter that has run off acts on no draw of the model, and so stays where it started.
  static void keep_unbounded(Fit& fit, const Eigen::VectorXd& start,
                             const std::vector<Index>& positions) {
    std::vector<Index>& list = fit.summary.unbounded;
    for (const Index i : positions) {
      const auto place = std::ranges::lower_bound(list, i);
      const bool listed = place != list.end() && *place == i;
      if (!listed && std::abs(fit.parameters[i]) > 0.8 * std::abs(start[i])) list.insert(place, i);
    }
  }

  Check check_;
  const DataView& X_;
  const NceOptions& options_;
  AnyModel<Scalar> model_;
  std::optional<Solution<Scalar>> start_;
  bool tried_ = false;
};

template <Real Scalar>
NceFit<AnyModel<Scalar>> fit_nce(const AnyModel<Scalar>& model, const DataView& X,
                                 const NceOptions& options) {
  const Check check("fit_nce");
  return on_ranks(options, [&](NceOptions& own, const Ranks& ranks) {
    const DataView rows = spread_rows(check, X, ranks, &own.weights);
    check_fit(check, model, rows, own);
    return DefaultNce<Scalar>(check, model, rows, with_prior(model, rows, own)).run();
  });
}

template <Real Scalar>
NceFit<AnyModel<Scalar>> fit_nce(const AnyModel<Scalar>& model, const DataView& X,
                                 const NoiseSource<Scalar>& noise, const NceOptions& options) {
  const Check check("fit_nce");
  return on_ranks(options, [&](NceOptions& own, const Ranks& ranks) {
    const DataView rows = spread_rows(check, X, ranks, &own.weights);
    check_fit(check, model, rows, own);
    const NceOptions used = with_prior(model, rows, own);
    const PlainNce<Scalar> method(check, model, rows, X.epsilon(), &noise, used);
    return method.result(solve(method.problem(), rows, used));
  });
}

}  // namespace unnorm::detail
