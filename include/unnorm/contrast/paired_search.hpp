// What full-batch conditional and ranking NCE share: options, starts, the solver and the verdict.
#pragma once

#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "unnorm/contrast/paired_verdict.hpp"
#include "unnorm/contrast/plain_start.hpp"
#include "unnorm/nce/pilot.hpp"

namespace unnorm::detail {

/// Checks the rows and the options of a paired fit, and the rows against a declared support.
UNNORM_LAZY void check_paired_fit(const Check& check, const DataView& X, Index dimension,
                                  const Support& support, const NceOptions& options) {
  check.data_to_fit("X", X, dimension, options.threads);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.between("options.starts", options.starts, 0, 10'000);
  check.weights("options.weights", options.weights, X.rows());
  if (options.log_partition) check.refuse("options.log_partition is set, but this method has no Z");
  check_support_size(check, support, dimension);
  check_inside(check, X, options.weights, support);
}

/// One search for θ, over any number of objectives. The check and X must outlive it.
template <Real Scalar>
class PairedSearch {
 public:
  /// Makes a plain NCE objective on a few rows.
  using Guide =
      std::function<NceObjective<Scalar>(const AnyModel<Scalar>&, const Eigen::MatrixXd&)>;

  PairedSearch(const Check& check, const AnyModel<Scalar>& model, const Support& support,
               Pairing pairing, const DataView& X, const NceOptions& options)
      : check_(check),
        X_(X),
        options_(with_idle_constant(options)),
        rows_(pilot_rows(X, options.weights, options.seed)),
        known_(known_start(check, model, options.weights.size() > 0 ? DataView(rows_) : X,
                           options.start)),
        limits_(check, options_, model.parameter_count(), known_),
        contrast_(DefinedPart(model, support), pairing, options.threads) {}

  /// A few rows that stand for X.
  const Eigen::MatrixXd& rows() const { return rows_; }
  PairedContrast<Scalar>& contrast() { return contrast_; }
  const Limits& limits() const { return limits_; }

  /// Finds starts at which the objective is finite. A paired loss has wide plateaus, where the
  /// model is flat on the scale of the noise. So guesses come from plain NCE, which sees the whole
  /// model.
  void find_starts(const PairedObjective<Scalar>& objective, const Guide& guide) {
    const AnyModel<Scalar>& model = contrast_.model();
    const Index count = model.parameter_count();
    if (known_.size() > 0) {
      offer(objective, known_);
    } else if (model.is_linear()) {
      offer(objective, Eigen::VectorXd::Zero(count));
    } else if (count > kFewParameters) {
      offer(objective, plain_start(count, options_.seed, [&](const Eigen::VectorXd& theta) {
              return objective.loss(theta);
            }));
    }
    const bool refused = starts_.empty() && options_.start.size() > 0;
    if (!refused && (starts_.empty() || options_.starts > 1))
      search(objective, guide(model, rows_));
    if (starts_.empty()) fail_to_start(check_, model, X_, options_, known_);
  }

  const std::vector<Eigen::VectorXd>& starts() const { return starts_; }

  /// A rough optimum from the best of some points, to within `good_enough` of the summed loss.
  Minimum explore(const PairedObjective<Scalar>& objective,
                  const std::vector<Eigen::VectorXd>& from, double good_enough = 0) const {
    NceOptions rough = rough_options();
    rough.tolerance += good_enough;
    return Solver(objective, limits_, rough, "starting").best_of(from);
  }

  /// The optimum from a rough one, or from the starts if that rules out a row that it did not see.
  Minimum finish(const PairedObjective<Scalar>& objective, Minimum rough, const Guide& guide) {
    if (rough.summary.status == Status::cancelled) return rough;
    if (guide_) prefer_positive(objective, rough.x);
    const Solver solver(objective, limits_, options_, "fitting");
    if (is_finite(objective.loss(rough.x))) return solver.descend(rough.x);
    starts_.clear();
    find_starts(objective, guide);
    return solver.best_of(starts_);
  }

  /// Throws FitError unless the optimum means something. The columns before `first` are covariates.
  void judge(const PairedObjective<Scalar>& objective, const Minimum& minimum, Index first) const {
    if (minimum.summary.status == Status::cancelled) return;
    naming_wild_values(X_, options_.weights, [&] { check_optimum(objective, minimum, first); });
  }

 private:
  using Solver = NceSolver<Scalar, PairedObjective<Scalar>>;

  void check_optimum(const PairedObjective<Scalar>& objective, const Minimum& minimum,
                     Index first) const {
    check_resolved(check_, objective, rows_, starts_.front());
    // One pair in the wrong order costs more than this.
    const double sum = minimum.summary.loss * objective.points(Side::data).total_weight;
    if (sum * static_cast<double>(noise_per_point(objective.batch())) < std::numbers::ln2) {
      check_.fail("no overlap of data and noise: the model ranks every data point above all its ",
                  "noise, so the loss has no finite optimum; give more rows, fewer parameters, a ",
                  "penalty, or noise that is nearer to the data");
    }
    if (minimum.summary.finished()) {
      check_differentiable(check_, objective, limits_, minimum.x, first);
      // Neither loss needs Z, but both take the data to follow φ wherever their noise falls.
      check_integrates(check_, contrast_.model(), minimum.x, objective.points(Side::data), first);
    }
    check_finite_optimum(check_, objective, limits_, starts_.front(), minimum.x);
    const Eigen::VectorXd theta = minimum.x.head(objective.size() - 1);
    const double size = log_density(contrast_.model(), theta, rows_, 1).cwiseAbs().mean();
    if (size * std::numeric_limits<Scalar>::epsilon() > 1e-3) {
      check_.fail("ln φ is about ", size, ", so large that its differences have no digits left; ",
                  "centre the data, or drop parameters that have no effect");
    }
  }

  static NceOptions with_idle_constant(NceOptions options) {
    options.log_partition = 0;
    return options;
  }

  NceOptions rough_options() const {
    return {.seed = options_.seed,
            .max_iterations = std::min(options_.max_iterations, 200),
            .tolerance = std::max(options_.tolerance, 1e-3),
            .progress = options_.progress};
  }

  void offer(const PairedObjective<Scalar>& objective, Eigen::VectorXd start) {
    start.conservativeResize(objective.size());
    start[objective.size() - 1] = 0;
    start = limits_.clamp(std::move(start));
    const auto found = objective.evaluate(start);
    if (is_finite(found.loss) && all_finite(found.gradient)) starts_.push_back(std::move(start));
  }

  void search(const PairedObjective<Scalar>& objective, NceObjective<Scalar> guide) {
    const Limits with_constant = limits_.with_free_constant();
    const auto guesses = starting_points(guide, {}, with_constant, options_);
    if (guesses.empty()) return;
    for (const Eigen::VectorXd& guess : guesses) offer(objective, guess);
    NceOptions rough = rough_options();
    rough.progress = nullptr;
    offer(objective, NceSolver<Scalar>(guide, with_constant, rough, {}).best_of(guesses).x);
    guide_ = std::move(guide);
  }

  void prefer_positive(const PairedObjective<Scalar>& objective, Eigen::VectorXd& x) const {
    if (known_.size() > 0) return;
    const Index count = objective.size() - 1;
    x.head(count) = StartSearch<Scalar>(*guide_, limits_).prefer_positive(x.head(count));
  }

  const Check& check_;
  const DataView& X_;
  NceOptions options_;
  Eigen::MatrixXd rows_;
  Eigen::VectorXd known_;
  Limits limits_;
  PairedContrast<Scalar> contrast_;
  std::vector<Eigen::VectorXd> starts_;
  std::optional<NceObjective<Scalar>> guide_;
};

}  // namespace unnorm::detail
