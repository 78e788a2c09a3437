// The stages of fit_nce: support, noise, pilot, optimum and verdict.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "unnorm/nce/normalizer.hpp"
#include "unnorm/nce/pilot.hpp"
#include "unnorm/nce/restart.hpp"
#include "unnorm/nce/result.hpp"
#include "unnorm/nce/stored_features.hpp"
#include "unnorm/nce/verdict.hpp"

namespace unnorm::detail {

/// One fit, from the checks of its arguments to those of its optimum.
template <Real Scalar>
class NceRun {
 public:
  /// Without noise, it is chosen. The arguments must outlive this object.
  NceRun(const AnyModel<Scalar>& model, const DataView& X, const NoiseSource<Scalar>* noise,
         const NceOptions& options)
      : X_(X),
        options_(options),
        given_noise_(noise),
        model_(DefinedPart(model, checked_support(model))),
        known_start_(own_start(model)),
        limits_(check_, options, model.parameter_count(), known_start_) {}

  NceFit<AnyModel<Scalar>> run() {
    NceFit<AnyModel<Scalar>> fit{.model = model_, .options = options_, .support = model_.support()};
    fit.options.progress = nullptr;
    const NceObjective<Scalar> objective =
        given_noise_ ? with_given_noise(fit) : with_default_noise(fit);
    const Minimum minimum = cancelled() ? pilot_ : solve(objective);
    const auto at_minimum = objective.evaluate(minimum.x);
    std::vector<Index> unbounded;
    Normalizer normalizer{-minimum.x[model_.parameter_count()]};
    naming_wild_values(X_, options_.weights, [&] {
      unbounded = check_optimum(check_, objective, limits_, starts_.front(), minimum,
                                at_minimum.loss, !given_noise_);
      if (options_.log_partition) {
        normalizer.error = 0;
      } else if (minimum.summary.finished()) {
        normalizer = settle_normalizer(check_, objective, minimum.x, !given_noise_);
      }
    });
    fit.parameters = minimum.x.head(model_.parameter_count());
    fit.log_partition = normalizer.log_partition;
    fit.summary = {minimum.summary,
                   noise_name_,
                   objective.noise_ratio(),
                   at_minimum.overlap,
                   describe_support(objective, minimum.x),
                   !given_noise_,
                   std::move(unbounded),
                   normalizer.error};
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
      for (auto& start : starts) start = chosen.widen(start, limits_, pilot_options());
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
  }

  bool cancelled() const { return pilot_.summary.status == Status::cancelled; }

  /// From the pilot's optimum, unless there is none or it rules out a row that it did not see.
  Minimum solve(const NceObjective<Scalar>& objective) {
    const bool warm = pilot_.x.size() > 0 && is_usable(objective, pilot_.x);
    if (!warm && !given_noise_) find_starts(objective);
    std::vector<Eigen::VectorXd> from = warm ? std::vector{pilot_.x} : starts_;
    // A caller who gives a start, or leaves nothing else to choose, asks for the optimum near it.
    const bool may_search = given_noise_ ? known_start_.size() == 0 : options_.start.size() == 0;
    if (may_search && options_.starts != 1 && options_.max_iterations > 0 && !model_.is_linear() &&
        !model_.is_network()) {
      pilot_ = follow_residuals(objective, limits_, options_, from);
      if (cancelled()) return pilot_;
      from = {pilot_.x};
    }
    const NceObjective<Scalar> fast = with_stored_features(objective);
    Minimum found = NceSolver<Scalar>(fast, limits_, options_, "fitting").best_of(from);
    if (model_.is_linear()) return found;
    if (known_start_.size() > 0) return found;
    const Index count = model_.parameter_count();
    found.x.head(count) =
        StartSearch<Scalar>(objective, limits_).prefer_positive(found.x.head(count));
    return found;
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
