// A path of L1 penalties, and the choice among them by cross-validation. A penalty that shrinks the
// true parameters little lets many false ones in. So each penalty is judged by a refit without it
// of the parameters that it keeps: the relaxed lasso of Meinshausen (2007).
#pragma once

#include <utility>
#include <vector>

#include "unnorm/contrast/pseudolikelihood.hpp"
#include "unnorm/contrast/pseudolikelihood_impl.hpp"
#include "unnorm/engine/descent.hpp"

namespace unnorm::detail {

/// One call of `fit_penalty_path`. Its arguments must outlive it.
template <Real Scalar>
class PathSearch {
 public:
  static constexpr Index kFolds = 5;

  PathSearch(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
             NceOptions options)
      : check_(check),
        X_(X),
        options_(std::move(options)),
        least_(std::exchange(options_.l1, 0)),
        monitor_(std::exchange(options_.progress, nullptr)),
        model_(guarded(model, default_support(model, X, options_.weights))),
        method_(check, model_, X, options_, window_size(check, options_)),
        problem_(method_.problem()),
        order_(present_rows(options_.weights, X.rows())) {
    check.that(std::ssize(order_) >= 2 * kFolds, "the number of rows", order_.size(), "at least ",
               2 * kFolds, ", to hold some out");
    Random(options_.seed, "folds").shuffle(order_);
  }

  PenaltyPath<AnyModel<Scalar>> run() {
    constexpr double kFall = 0.8;
    constexpr int kMostPenalties = 80;  // which span eight decades
    constexpr int kPatience = 3;        // wider choices in a row that do worse than the best
    NceOptions only_start = options_;
    only_start.max_iterations = 0;
    Solution<Scalar> found = find_optimum(problem_, method_.rows(), only_start);
    if (options_.penalty_factors.size() == 0) problem_.l1_factors = of_interactions(found);
    found = without_penalised(found.start);
    std::vector<Eigen::VectorXd> of_folds(kFolds, found.minimum.x);
    double penalty = largest_penalty(found);
    for (int worse = 0; std::ssize(steps_) < kMostPenalties && worse < kPatience;
         penalty *= kFall) {
      NceOptions penalised = from(found.minimum.x);
      penalised.l1 = penalty;
      found = find_optimum(problem_, method_.rows(), penalised);
      Step step{penalty, found.parameters(), Eigen::VectorXd(kFolds)};
      for (Index f = 0; f < kFolds; ++f) step.losses[f] = held_out_loss(f, penalised, of_folds[f]);
      const bool wider = !steps_.empty() && step.kept() > steps_.back().kept();
      steps_.push_back(std::move(step));
      worse = lowest() + 1 == std::ssize(steps_) ? 0 : worse + (wider ? 1 : 0);
      const Progress now{"penalties", static_cast<int>(steps_.size()), steps_.back().losses.mean()};
      if (!monitor_.report(now) || steps_.back().kept() == count() || penalty * kFall < least_)
        break;
    }
    return result();
  }

 private:
  struct Step {
    double penalty;
    Eigen::VectorXd parameters;
    Eigen::VectorXd losses;  // of each fold

    Index kept() const { return (parameters.array() != 0).count(); }
  };

  Index count() const { return model_.parameter_count(); }

  double factor(Index i) const {
    return (problem_.l1_factors.size() > 0 ? problem_.l1_factors : options_.penalty_factors)[i];
  }

  /// The first rows, with each variable moved to one of its possible alternatives. A rare value
  /// then occurs as often as any.
  static Block<Scalar> scrambled_rows(const Contrast<Scalar>& contrast, const Vector<Scalar>& theta,
                                      Random& random) {
    const Alternatives& alternatives = *contrast.batch.alternatives;
    Block<Scalar> rows = contrast.data().points[0];
    Block<Scalar> z, values, log_noise;
    for (Index j = 0; j < rows.cols(); ++j) {
      SiteTerms<Scalar>().load(contrast.model, theta, alternatives, 0, rows, j, z);
      alternatives.fill(0, rows, j, values, log_noise);
      for (Index i = 0; i < kBlockRows; ++i) {
        const Index k = random.below(z.cols());
        if (is_finite(z(i, k))) rows(i, j) = values(i, k);
      }
    }
    return rows;
  }

  /// 0 for each parameter that acts on one variable alone, like a field, and 1 for the others. A
  /// penalty on the first kind would draw in false interactions to make up for it. If all are of
  /// that kind, all get 1.
  Eigen::VectorXd of_interactions(const Solution<Scalar>& start) const {
    const Batch<Scalar>& batch = start.contrast.batch;
    Eigen::VectorXd factors = Eigen::VectorXd::Ones(count());
    if (!batch.local() || is_joint(model_.support())) return factors;
    const Vector<Scalar> theta = start.parameters().template cast<Scalar>();
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(count());
    Eigen::ArrayXd largest = sums;
    Random random(0, "interactions");
    const Block<Scalar> rows = scrambled_rows(start.contrast, theta, random);
    SiteTerms<Scalar> site;
    Block<Scalar> weights;
    Vector<Scalar> gradient;
    for (Index j = 0; j < model_.dimension(); ++j) {
      site.load(start.contrast.model, theta, *batch.alternatives, 0, rows, j, weights);
      random.fill_normal(weights);
      weights.col(0).setZero();
      for (Index k = 1; k < weights.cols(); ++k) weights.col(0) -= weights.col(k);
      site.add_gradient(weights, gradient.setZero(count()));
      sums += gradient.array().abs().template cast<double>();
      largest = largest.max(gradient.array().abs().template cast<double>());
    }
    const double rounding = 1e3 * std::numeric_limits<Scalar>::epsilon();
    for (Index i = 0; i < count(); ++i) factors[i] = sums[i] < (1 + rounding) * largest[i] ? 0 : 1;
    return factors.isZero(0) ? Eigen::VectorXd::Ones(count()) : factors;
  }

  /// A rough search is enough to see which parameters are 0, and how well the others predict.
  NceOptions from(const Eigen::VectorXd& x) const {
    NceOptions options = options_;
    options.start = x.head(count());
    options.starts = 1;
    options.tolerance = std::max(options.tolerance, 1e-3);
    return options;
  }

  /// The options from x, with each penalised parameter that is 0 there held at 0.
  NceOptions holding_zeros(const Eigen::VectorXd& x) const {
    NceOptions options = from(x);
    for (Index i = 0; i < count(); ++i) {
      if (x[i] == 0 && factor(i) > 0) options.frozen.push_back(i);
    }
    return options;
  }

  Solution<Scalar> without_penalised(const Eigen::VectorXd& start) const {
    Eigen::VectorXd x = start;
    for (Index i = 0; i < count(); ++i) x[i] = factor(i) > 0 ? 0 : x[i];
    for (const Index i : options_.frozen) x[i] = start[i];
    return find_optimum(problem_, method_.rows(), holding_zeros(x));
  }

  /// Just above the least penalty that keeps all of them at 0.
  double largest_penalty(const Solution<Scalar>& found) const {
    const Eigen::VectorXd gradient = found.contrast.evaluate(found.minimum.x).gradient;
    double largest = least_;
    for (Index i = 0; i < count(); ++i) {
      if (factor(i) > 0) largest = std::max(largest, 1.01 * std::abs(gradient[i]) / factor(i));
    }
    return largest;
  }

  /// The contrast on the rows of one fold, or on all the others.
  Contrast<Scalar> part(Index fold, bool inside) const {
    std::vector<Index> rows;
    for (Index k = 0; k < std::ssize(order_); ++k) {
      if ((k % kFolds == fold) == inside) rows.push_back(order_[k]);
    }
    Eigen::VectorXd weights(options_.weights.size() > 0 ? rows.size() : 0);
    for (Index k = 0; k < weights.size(); ++k) weights[k] = options_.weights[rows[k]];
    return {problem_.model, problem_.loss,
            problem_.sampler.draw(method_.rows().template gather<Scalar>(rows), weights,
                                  options_.seed, Stage::full),
            options_.threads};
  }

  /// Moves x to the penalised optimum without one fold, and returns the refit's loss on that fold.
  double held_out_loss(Index fold, const NceOptions& penalised, Eigen::VectorXd& x) const {
    constexpr int kMostIterations = 100;  // a refit may have no optimum
    const Contrast<Scalar> training = part(fold, false);
    const auto optimum = [&](const NceOptions& options) {
      const Limits limits(check_, options, count(), x, false, problem_.l1_factors);
      return Descent(training, limits, {kMostIterations, 10 * options.tolerance, options.seed})
          .from(x)
          .x;
    };
    x = optimum(penalised);
    return part(fold, true).value(optimum(holding_zeros(x)));
  }

  Index lowest() const {
    const auto mean = [](const Step& step) { return step.losses.mean(); };
    return std::ranges::min_element(steps_, {}, mean) - steps_.begin();
  }

  /// The first penalty whose loss exceeds the lowest by no more than the error of their difference.
  Index chosen() const {
    for (Index k = 0; k < lowest(); ++k) {
      const Eigen::ArrayXd excess = steps_[k].losses - steps_[lowest()].losses;
      const double variance = (excess - excess.mean()).square().sum() / (kFolds - 1);
      if (excess.mean() <= std::sqrt(variance / kFolds)) return k;
    }
    return lowest();
  }

  PenaltyPath<AnyModel<Scalar>> result() const {
    const auto size = std::ssize(steps_);
    NceOptions refit = holding_zeros(steps_[chosen()].parameters);
    refit.tolerance = options_.tolerance;
    PenaltyPath<AnyModel<Scalar>> path{pseudolikelihood_fit(check_, model_, X_, refit),
                                       Eigen::VectorXd(size), Eigen::MatrixXd(count(), size),
                                       Eigen::VectorXd(size), chosen()};
    for (Index k = 0; k < size; ++k) {
      path.penalties[k] = steps_[k].penalty;
      path.parameters.col(k) = steps_[k].parameters;
      path.held_out_losses[k] = steps_[k].losses.mean();
    }
    if (monitor_.cancelled()) path.fit.summary.status = Status::cancelled;
    return path;
  }

  Check check_;
  const DataView& X_;
  NceOptions options_;
  double least_;
  Monitor monitor_;
  AnyModel<Scalar> model_;
  Pseudolikelihood<Scalar> method_;
  Problem<Scalar> problem_;
  std::vector<Index> order_;  // the rows, which the folds take by turns
  std::vector<Step> steps_;
};

template <Real Scalar>
PenaltyPath<AnyModel<Scalar>> fit_penalty_path(const AnyModel<Scalar>& model, const DataView& X,
                                               const NceOptions& options) {
  const Check check("fit_penalty_path");
  check_fit(check, model, X, options);
  check.non_negative("options.l1", options.l1);
  NceOptions used = options;
  used.l1 = 0;
  used = with_prior(model, X, used, kPairCount);
  used.l1 = options.l1;
  return PathSearch<Scalar>(check, model, X, used).run();
}

}  // namespace unnorm::detail
