// A full-batch fit. Starts are found, and compared by rough fits to a pilot sample. The sampler
// adapts its noise to the best fit, and that is refitted, by turns. Then noise is drawn for all
// rows, any residual that points to a better optimum is followed, and L-BFGS finishes the search.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "unnorm/engine/diagnose.hpp"
#include "unnorm/engine/solve.hpp"
#include "unnorm/engine/start/known.hpp"
#include "unnorm/engine/start/restart.hpp"
#include "unnorm/engine/start/widening.hpp"
#include "unnorm/engine/stored_features.hpp"
#include "unnorm/engine/support_checks.hpp"

namespace unnorm::detail {

/// One run of `find_optimum`. Its arguments must outlive it.
template <Real Scalar>
class FullBatchFit {
 public:
  FullBatchFit(const Problem<Scalar>& problem, const DataView& X, const NceOptions& options)
      : problem_(problem),
        model_(problem.model),
        X_(X),
        options_(options),
        monitor_(options.progress),
        rows_(pilot_rows(X, options.weights, options.seed, model_.parameter_count())),
        known_(known_start(problem.check, model_,
                           options.weights.size() > 0 || X.part().is_spread() ? DataView(rows_) : X,
                           options.start)),
        limits_(problem.check, options, model_.parameter_count(), known_, problem.has_constant,
                problem.l1_factors) {}

  Solution<Scalar> run() {
    const Contrast<Scalar> whole = problem_.sampler.adapts() ? with_adapted_noise() : with_noise();
    Minimum minimum = monitor_.cancelled() ? rough_ : finish(whole);
    Evaluation at_minimum = whole.evaluate(minimum.x, false);
    return {whole, std::move(minimum), starts_.front(), std::move(at_minimum)};
  }

 private:
  /// The pilot has its own seed, so that the choice of noise is independent of the final points.
  Contrast<Scalar> draw(Stage stage) const {
    Sampler<Scalar>& sampler = problem_.sampler;
    return {model_, problem_.loss,
            stage == Stage::pilot ? sampler.draw(rows_, {}, ~options_.seed, stage)
                                  : sampler.draw(X_, options_.weights, options_.seed, stage),
            options_.threads};
  }

  /// Fixed noise needs a pilot only to choose among starts, or to save steps on many rows.
  Contrast<Scalar> with_noise() {
    Contrast<Scalar> whole = draw(Stage::full);
    find_starts(whole);
    if (starts_.size() > 1 || (known_.size() == 0 && X_.total_rows() > 4 * rows_.rows())) {
      explore(draw(Stage::pilot), starts_);
    }
    return whole;
  }

  Contrast<Scalar> with_adapted_noise() {
    constexpr int kMostRounds = 20;  // a thin ridge takes about one for each factor of 10
    Contrast<Scalar> pilot = draw(Stage::pilot);
    find_starts(pilot);
    std::vector<Eigen::VectorXd> from = starts_;
    if (model_.is_linear() && !pilot.batch.paired() && options_.start.size() == 0) {
      for (Eigen::VectorXd& start : from) start = widened_start(pilot, limits_, start, rough({}));
    }
    explore(pilot, from);
    for (int round = 0; round < kMostRounds && options_.max_iterations > 0; ++round) {
      if (monitor_.cancelled()) break;
      const Adaptation change = problem_.sampler.adapt(pilot, rough_, limits_);
      if (change == Adaptation::none) break;
      pilot = draw(Stage::pilot);
      from = {rough_.x};
      if (change == Adaptation::replaced) from.insert(from.end(), starts_.begin(), starts_.end());
      if (!explore(pilot, from)) explore(pilot, starts_);
    }
    return draw(Stage::full);
  }

  void find_starts(const Contrast<Scalar>& contrast) {
    // The search needs noise that overlaps the data, which independent variables do only if few.
    constexpr Index kMostCovered = 8;
    starts_ = starting_points(contrast, known_, limits_, options_, [&](Index wanted) {
      if (!contrast.batch.paired())
        return searched_starts(contrast, limits_, wanted, options_.seed);
      if (contrast.batch.local() && model_.dimension() > kMostCovered)
        return std::vector<Eigen::VectorXd>();
      const Contrast<Scalar> plain{model_, logistic<Scalar>,
                                   problem_.sampler.draw_unpaired(rows_, options_.seed),
                                   options_.threads};
      const Limits limits = limits_.with_free_constant();
      std::vector<Eigen::VectorXd> guesses = searched_starts(plain, limits, wanted, options_.seed);
      const auto usable = usable_starts(plain, limits, guesses);
      if (!usable.empty()) guesses.push_back(follow_residuals(plain, limits, rough({}), usable).x);
      return guesses;
    });
    if (starts_.empty()) fail_to_start(problem_.check, model_, X_, options_.weights, known_);
  }

  /// A fit to the pilot is about P / 2 from the final one in the summed loss, so it can stop at a
  /// tenth of that, unless it has to tell optima apart.
  DescentOptions rough(ProgressCallback progress) const {
    const double enough = model_.is_linear() ? 0.05 * static_cast<double>(limits_.l2.size()) : 1e-3;
    return {std::min(options_.max_iterations, 300), std::max(options_.tolerance, enough),
            options_.seed, std::move(progress), "starting"};
  }

  /// Sets `rough_` to the best optimum from those of the points that are usable, if any is.
  bool explore(const Contrast<Scalar>& pilot, const std::vector<Eigen::VectorXd>& points) {
    const std::vector<Eigen::VectorXd> from = usable_starts(pilot, limits_, points);
    if (from.empty()) return false;
    rough_ = Descent(pilot, limits_, rough(monitor_.after())).best_of(from, known_.size() == 0);
    return true;
  }

  /// From the pilot's optimum, unless there is none or it rules out a row that it did not see.
  Minimum finish(const Contrast<Scalar>& whole) {
    const bool warm = rough_.x.size() > 0 && whole.evaluate(rough_.x).is_usable();
    if (!warm && problem_.sampler.adapts()) find_starts(whole);
    std::vector<Eigen::VectorXd> from = warm ? std::vector{rough_.x} : starts_;
    // The few rows of a pilot may have led away from the caller's start, onto a plateau.
    if (warm && options_.start.size() > 0 && !model_.is_linear() &&
        X_.total_rows() > rows_.rows()) {
      for (const Eigen::VectorXd& start : usable_starts(whole, limits_, {known_}))
        from.push_back(start);
    }
    // A caller who gives a start, or leaves nothing else to choose, asks for the optimum near it.
    const bool guided = (problem_.sampler.adapts() ? options_.start : known_).size() > 0;
    if (!guided && options_.starts != 1 && options_.max_iterations > 0 && !model_.is_linear() &&
        !model_.is_network() && !whole.batch.paired()) {
      rough_ = follow_residuals(whole, limits_, rough(monitor_.after()), from);
      if (monitor_.cancelled()) return rough_;
      from = {rough_.x};
    }
    Minimum found = Descent(with_stored_features(whole), limits_,
                            {options_.max_iterations, options_.tolerance, options_.seed,
                             monitor_.after(), "fitting"})
                        .best_of(from);
    if (!model_.is_linear() && known_.size() == 0) prefer_positive(whole, limits_, found.x);
    return found;
  }

  SerialEigen serial_;
  const Problem<Scalar>& problem_;
  const AnyModel<Scalar>& model_;
  const DataView& X_;
  const NceOptions& options_;
  Monitor monitor_;
  Eigen::MatrixXd rows_;   // of the pilot
  Eigen::VectorXd known_;  // the caller's start, or the model's
  Limits limits_;
  std::vector<Eigen::VectorXd> starts_;
  Minimum rough_;
};

template <Real Scalar>
void check_fit(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
               const NceOptions& options) {
  check.data_to_fit("X", X, model.dimension(), options.threads);
  check.non_negative("options.noise_ratio", options.noise_ratio);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.between("options.starts", options.starts, 0, 10'000);
  check.weights("options.weights", options.weights, X.rows(), X.part());
  check.one_process(options.ranks);
  check_inside(check, X, options.weights, model.support());
}

template <Real Scalar>
Solution<Scalar> find_optimum(const Problem<Scalar>& problem, const DataView& X,
                              const NceOptions& options) {
  return FullBatchFit<Scalar>(problem, X, options).run();
}

template <Real Scalar>
void diagnose(const Problem<Scalar>& problem, const NceOptions& options, const DataView& X,
              Solution<Scalar>& solution) {
  if (solution.minimum.summary.status == Status::cancelled) return;
  const SerialEigen serial;
  const Limits limits(problem.check, options, problem.model.parameter_count(), solution.start,
                      problem.has_constant);
  naming_wild_values(X, options.weights,
                     [&] { solution.unbounded = check_optimum(problem, limits, solution); });
}

}  // namespace unnorm::detail
