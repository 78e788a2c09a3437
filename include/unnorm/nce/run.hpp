// The stages of fit_nce: support, noise, pilot, optimum and verdict.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "unnorm/nce/missed_peak.hpp"
#include "unnorm/nce/pilot.hpp"
#include "unnorm/nce/result.hpp"
#include "unnorm/nce/verdict.hpp"
#include "unnorm/nce/widening.hpp"

namespace unnorm::detail {

/// One fit, from the checks of its arguments to those of its optimum.
template <Real Scalar>
class NceRun {
 public:
  /// Gives a faster objective with the same values.
  using Shortcut = NceObjective<Scalar> (*)(const NceObjective<Scalar>&);

  /// Without noise, it is chosen. The arguments must outlive this object.
  NceRun(const AnyModel<Scalar>& model, const DataView& X, const NoiseSource<Scalar>* noise,
         const NceOptions& options)
      : X_(X),
        options_(options),
        given_noise_(noise),
        model_(DefinedPart(model, checked_support(model))),
        known_start_(own_start(model)),
        limits_(check_, options, model.parameter_count(), known_start_) {}

  NceFit<AnyModel<Scalar>> run(Shortcut shortcut) {
    NceFit<AnyModel<Scalar>> fit{.model = model_, .options = options_, .support = model_.support()};
    fit.options.progress = nullptr;
    const NceObjective<Scalar> objective =
        given_noise_ ? with_given_noise(fit) : with_default_noise(fit);
    const Minimum minimum = cancelled() ? pilot_ : solve(objective, shortcut);
    const auto at_minimum = objective.evaluate(minimum.x);
    const Status status = minimum.summary.status;
    // An early stop that the caller asked for is not an optimum, and is not judged as one.
    const bool cut_short =
        status == Status::iteration_limit && options_.max_iterations < NceOptions{}.max_iterations;
    std::vector<Index> unbounded;
    const bool judged = status != Status::cancelled && !cut_short;
    if (judged) {
      unbounded = check_optimum(check_, objective, limits_, starts_.front(), minimum.x,
                                at_minimum.loss, !given_noise_);
    }
    fit.parameters = minimum.x.head(model_.parameter_count());
    fit.log_partition = -minimum.x[model_.parameter_count()];
    if (!given_noise_ && !options_.log_partition && judged) {
      const Importance found = importance(objective, minimum.x);
      const double points = objective.points(Side::noise).total_weight;
      check_normalizer_is_sampled(check_, found, points, model_.support());
      if (minimum.summary.converged()) fit.log_partition += normalizer_bias(found, points);
    }
    fit.summary = {minimum.summary,
                   noise_name_,
                   objective.noise_ratio(),
                   at_minimum.overlap,
                   describe_support(objective, minimum.x),
                   !given_noise_,
                   std::move(unbounded)};
    fit.options.noise_ratio = objective.noise_ratio();
    return fit;
  }

 private:
  /// The declared support, else that of the given noise, else the one that the data suggests.
  Support checked_support(const AnyModel<Scalar>& model) const {
    check_.data_to_fit("X", X_, model.dimension(), options_.threads);
    check_.non_negative("options.noise_ratio", options_.noise_ratio);
    check_.non_negative("options.max_iterations", options_.max_iterations);
    check_.non_negative("options.tolerance", options_.tolerance);
    check_.between("options.starts", options_.starts, 0, 10'000);
    check_.weights("options.weights", options_.weights, X_.rows());
    Support declared = model.support();
    check_support_size(check_, declared, X_.cols());
    check_inside(check_, X_, options_.weights, declared);
    if (is_declared(declared)) return declared;
    return given_noise_ ? support_of(*given_noise_) : default_support(model, X_, options_.weights);
  }

  Eigen::VectorXd own_start(const AnyModel<Scalar>& model) const {
    if (options_.weights.size() == 0) return known_start(check_, model, X_, options_.start);
    return known_start(check_, model, pilot_rows(X_, options_.weights, options_.seed),
                       options_.start);
  }

  NceObjective<Scalar> with_given_noise(NceFit<AnyModel<Scalar>>& fit) {
    NceObjective<Scalar> objective = full_objective(fit, *given_noise_, 1);
    find_starts(objective);
    const Index rows = std::max(kPilotRows, 20 * objective.size());
    if (starts_.size() > 1 || (known_start_.size() == 0 && X_.rows() > 4 * rows)) {
      run_pilot({model_, thinned(objective.points(Side::data), rows),
                 thinned(objective.points(Side::noise), kPilotRatio * rows), options_.threads},
                starts_);
    }
    return objective;
  }

  NceObjective<Scalar> with_default_noise(NceFit<AnyModel<Scalar>>& fit) {
    DefaultNoise<Scalar> chosen(check_, model_, X_, options_);
    find_starts(chosen.pilot());
    std::vector<Eigen::VectorXd> starts = starts_;
    if (model_.is_linear() && options_.start.size() == 0) {
      NceOptions quiet = pilot_options();
      quiet.progress = nullptr;
      for (auto& start : starts) start = widen_gradually(chosen.pilot(), limits_, quiet, start);
    }
    run_pilot(chosen.pilot(), starts);
    pilot_ = chosen.refit(std::move(pilot_), limits_, pilot_options());
    return full_objective(fit, chosen.noise(), chosen.effective_share());
  }

  NceObjective<Scalar> full_objective(NceFit<AnyModel<Scalar>>& fit,
                                      const NoiseSource<Scalar>& noise, double effective_share) {
    fit.noise = noise;
    noise_name_ = std::visit([](const auto& any) { return any.name(); }, noise);
    if (options_.noise_ratio > 0) return {model_, X_, noise, fit.options, check_};
    fit.options.noise_ratio = automatic_noise_ratio(X_, options_.weights, effective_share);
    return {model_, X_, noise, fit.options, check_, kStoredDefaultNoise};
  }

  NceOptions pilot_options() const {
    return {.seed = options_.seed,
            .max_iterations = std::min(options_.max_iterations, 300),
            .tolerance = std::max(options_.tolerance, 1e-5),
            .progress = options_.progress};
  }

  void find_starts(const NceObjective<Scalar>& objective) {
    starts_ = starting_points(objective, known_start_, limits_, options_);
    if (starts_.empty()) fail_to_start(check_, model_, X_, options_, known_start_);
  }

  void run_pilot(const NceObjective<Scalar>& pilot, const std::vector<Eigen::VectorXd>& starts) {
    const NceOptions options = pilot_options();
    pilot_ = NceSolver<Scalar>(pilot, limits_, options, "starting")
                 .best_of(starts, known_start_.size() == 0);
    if (model_.is_linear()) return;
    const Index count = model_.parameter_count();
    const bool may_search = given_noise_ ? known_start_.size() == 0 : options_.start.size() == 0;
    if (may_search && options_.starts != 1 && !cancelled()) {
      pilot_ = with_missed_peak(pilot, limits_, options, std::move(pilot_));
    }
    if (known_start_.size() > 0) return;
    pilot_.x.head(count) =
        StartSearch<Scalar>(pilot, limits_).prefer_positive(pilot_.x.head(count));
  }

  bool cancelled() const { return pilot_.summary.status == Status::cancelled; }

  /// From the pilot's optimum, unless there is none or it rules out a row that it did not see.
  Minimum solve(const NceObjective<Scalar>& objective, Shortcut shortcut) {
    const bool warm = pilot_.x.size() > 0 && is_usable(objective, pilot_.x);
    if (!warm && !given_noise_) find_starts(objective);
    const NceObjective<Scalar> fast = shortcut != nullptr ? shortcut(objective) : objective;
    const NceSolver<Scalar> solver(fast, limits_, options_, "fitting");
    return warm ? solver.descend(pilot_.x) : solver.best_of(starts_);
  }

  Check check_{"fit_nce"};
  SerialEigen serial_;
  const DataView& X_;
  const NceOptions& options_;
  const NoiseSource<Scalar>* given_noise_;
  AnyModel<Scalar> model_;
  Eigen::VectorXd known_start_;
  Limits limits_;
  std::vector<Eigen::VectorXd> starts_;
  Minimum pilot_;
  std::string noise_name_;
};

}  // namespace unnorm::detail
