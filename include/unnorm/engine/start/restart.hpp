// Leaves a local optimum by following its residuals. A small peak or a weak wave is lost among the
// few points of a start search, so the search is repeated on a sample in which it is made large.
#pragma once

#include "unnorm/engine/descent.hpp"
#include "unnorm/engine/sampler.hpp"
#include "unnorm/engine/start/residuals.hpp"
#include "unnorm/engine/start/start.hpp"

namespace unnorm::detail {

/// What may be left of the summed loss when optima are compared: far less than a peak is worth.
inline constexpr double kRoughTolerance = 0.03;

/// The points with a share of the residual's emphasis in their log_noise. A model then needs that
/// factor to fit them, as if the residual were large.
template <Real Scalar>
SharedPoints<Scalar> emphasised(PointSet<Scalar> set, const Residual& residual, double share) {
  for (Index b = 0; b < set.blocks(); ++b) {
    for (Index i = 0; i < kBlockRows; ++i) {
      set.log_noise[b][i] +=
          static_cast<Scalar>(share * residual.emphasis(set.points[b](i, residual.variable)));
    }
  }
  return shared(std::move(set));
}

/// About `count` points of one side, stratified by the residual's variable and dense in its window.
/// Weights make the first set stand for the whole side. The second is smaller, has no weights, and
/// has the full emphasis.
template <Real Scalar>
std::array<SharedPoints<Scalar>, 2> focused(const PointSet<Scalar>& set, const Residual& residual,
                                            Index count, std::uint64_t seed) {
  std::vector<std::pair<double, Index>> order(set.stored());
  for (Index i = 0; i < set.stored(); ++i) order[i] = {set(i, residual.variable), i};
  std::sort(order.begin(), order.end());
  Eigen::VectorXd odds(set.stored());
  for (Index k = 0; const auto& [x, i] : order) odds[k++] = residual.odds(x) * set.weight(i);
  Random random(seed, "focus");
  std::vector<Index> chosen = resample(odds, odds.size(), count, random);
  for (Index& k : chosen) k = order[k].second;
  PointSet<Scalar> faithful = gather_points(set, chosen);
  const auto amplified = emphasised(*thinned(faithful, count / 4), residual, 1);
  Eigen::VectorXd weights(faithful.count);
  for (Index i = 0; i < weights.size(); ++i)
    weights[i] = 1 / residual.odds(faithful(i, residual.variable));
  set_weights(faithful, weights, set.total_weight);
  return {shared(std::move(faithful)), amplified};
}

/// The limits with c free, and with the parameters frozen whose gradient does not change when the
/// values of this variable are shuffled among the rows. One whose gradient is the same in all rows
/// may still act, like the height of a peak that has taken over the background.
template <Real Scalar>
Limits acting_on(const Contrast<Scalar>& contrast, const Eigen::VectorXd& x, Index variable,
                 const Limits& limits) {
  const Index count = contrast.size() - 1;
  const Vector<Scalar> theta = x.head(count).cast<Scalar>();
  Block<Scalar> points = thinned(contrast.data(), kBlockRows)->points[0];
  Column<Scalar> weights;
  Random(0, "dependence").fill_normal(weights);
  typename AnyModel<Scalar>::Workspace workspace;
  const auto gradient = [&](const Column<Scalar>& factors) {
    Column<Scalar> unused;
    Vector<Scalar> sum = Vector<Scalar>::Zero(count);
    contrast.model.log_density(theta, points, unused, workspace);
    contrast.model.add_gradient(theta, points, factors, sum, workspace);
    return sum;
  };
  weights -= weights.mean();
  const Vector<Scalar> level = gradient(Column<Scalar>::Ones());
  const Vector<Scalar> before = gradient(weights);
  std::reverse(&points(0, variable), &points(0, variable) + kBlockRows);
  const Vector<Scalar> after = gradient(weights);
  std::vector<Index> acting;
  for (Index i = 0; i < count; ++i) {
    if (before[i] != after[i] || std::abs(before[i]) <= 1e-5 * std::abs(level[i]))
      acting.push_back(i);
  }
  return limits.with_free_constant().only(acting, x);
}

/// Groups of up to three free parameters that may describe one peak or wave: neighbours, or a third
/// of the list apart, as when all heights come first.
inline std::vector<std::vector<Index>> triples(const Limits& limits, std::uint64_t seed) {
  constexpr Index kMost = 32;  // of each kind, which bounds the time
  std::vector<Index> free;
  for (Index i = 0; i + 1 < limits.lower.size(); ++i) {
    if (!limits.is_frozen(i)) free.push_back(i);
  }
  if (free.size() < 3) return {free};
  std::vector<std::vector<Index>> groups;
  for (const Index step : {Index{1}, std::max<Index>(2, std::ssize(free) / 3)}) {
    const Index choices = std::max<Index>(0, std::ssize(free) - 2 * step);
    for (const Index k : Random(seed, "triples").subsample(choices, kMost)) {
      groups.push_back({free[k], free[k + step], free[k + 2 * step]});
    }
  }
  return groups;
}

/// The best of several attempts to explain the residual, or an empty vector if x is as good.
template <Real Scalar>
Eigen::VectorXd explain(const Contrast<Scalar>& whole, const Limits& all_limits,
                        const Eigen::VectorXd& x, const Residual& residual, std::uint64_t seed) {
  const auto data = focused(whole.data(), residual, 4096, seed);
  const auto noise = focused(whole.noise(), residual, 8192, seed);
  const Contrast<Scalar> faithful{whole.model, whole.loss, {data[0], noise[0]}};
  const Contrast<Scalar> amplified = faithful.on({data[1], noise[1]});
  // A peak that is far too high is more easily lost than lowered, so the emphasis fades in steps.
  std::vector<Contrast<Scalar>> fading;
  for (const double share : {0.3, 0.08, 0.0}) {
    fading.push_back(faithful.on(
        {emphasised(*data[0], residual, share), emphasised(*noise[0], residual, share)}));
  }
  const Index count = x.size() - 1;
  const Limits limits = acting_on(whole, x, residual.variable, all_limits);
  const std::vector<double> keys = residual.places();
  PlausibleValues<Scalar> values;
  if (residual.frequency == 0) {
    values.add_column(ColumnProfile({residual.lower, keys[0], residual.upper}),
                      0.4 * (residual.upper - residual.lower));
  }
  values.add_column(column_profile(*thinned(*data[0], kBlockRows), residual.variable));

  const auto descend = [&](const Contrast<Scalar>& contrast, const Limits& own,
                           const Eigen::VectorXd& theta) {
    const auto starts = usable_starts(contrast, own, {theta.head(count)});
    return starts.empty() ? Minimum{x, {.loss = kInfinity<>}}
                          : Descent(contrast, own, {40, kRoughTolerance, seed}).from(starts[0]);
  };
  const double unexplained = descend(amplified, limits.only({}, x), x).summary.loss;
  std::vector<double> followed;
  Eigen::VectorXd best;
  // A guess from few points can still be a few nats above an optimum that beats x.
  double least = whole.value(x) + all_limits.penalty(x) + 4 / data[0]->total_weight;
  const auto search = [&](const Limits& searched, const Limits& own, Index wanted) {
    for (const auto& theta : StartSearch<Scalar>(amplified, searched, values).run(wanted, seed)) {
      const Minimum guess = descend(amplified, own, theta);
      // The emphasis is worth 0.1 or more. Guesses that end at one loss are at one optimum.
      const auto is_same = [&](double other) {
        return std::abs(other - guess.summary.loss) < 1e-4;
      };
      if (!(guess.summary.loss < unexplained - 0.02) || std::ranges::any_of(followed, is_same))
        continue;
      followed.push_back(guess.summary.loss);
      Eigen::VectorXd found = guess.x;
      for (const Contrast<Scalar>& step : fading) found = descend(step, own, found).x;
      found = all_limits.clamp(found);
      const double loss = whole.value(found) + all_limits.penalty(found);
      if (loss < least) std::tie(best, least) = std::pair(found, loss);
    }
  };
  search(limits, limits, 6);
  // That search can lose the peaks that are in their places, and does not know which parameter is
  // the place or the frequency. So each is tried as that, beside two others for height and width.
  for (const std::vector<Index>& group : triples(limits, seed)) {
    const Limits own = limits.only(group, x);
    for (const Index i : group) {
      for (const double key : keys) {
        Limits pinned = own;
        pinned.lower[i] = pinned.upper[i] = std::clamp(key, own.lower[i], own.upper[i]);
        search(pinned, own, 1);
      }
    }
  }
  return best;
}

/// A rough optimum from these starts, or a better one that its residuals lead to.
template <Real Scalar>
Minimum follow_residuals(Contrast<Scalar> contrast, const Limits& limits, DescentOptions options,
                         const std::vector<Eigen::VectorXd>& starts) {
  constexpr double kLeastEvidence = 2;  // a right fit is searched in vain about one time in five
  options.max_iterations = std::min(options.max_iterations, 30);
  options.tolerance = kRoughTolerance;
  // The search sorts points, so among ranks it runs on a sample that each holds.
  constexpr Index kMostShared = 1 << 16;
  contrast.batch.data = held_by_each(contrast.batch.data, kMostShared);
  contrast.batch.noise =
      held_by_each(contrast.batch.noise, kPilotRatio * std::max(kPilotRows, contrast.data().count));
  // More noise than a pilot has would add little power, and much time.
  const Index enough = kPilotRatio * std::max<Index>(kPilotRows, std::lround(contrast.rows()));
  if (contrast.noise().count > 2 * enough) contrast.batch.noise = thinned(contrast.noise(), enough);
  const Descent solver(contrast, limits, options);
  Minimum fit = solver.best_of(starts);
  const auto improves = [&](const Residual& residual, Index round) {
    if (residual.evidence < kLeastEvidence || fit.summary.status == Status::cancelled) return false;
    const Eigen::VectorXd guess = explain(contrast, limits, fit.x, residual, options.seed + round);
    if (guess.size() == 0 || !contrast.evaluate(guess).is_usable()) return false;
    Minimum found = solver.from(guess);
    if (found.summary.status == Status::cancelled) fit.summary.status = Status::cancelled;
    if (!solver.is_better(found, fit, 1)) return false;
    fit = std::move(found);
    return true;
  };
  // Each round can put one more peak or wave in its place, and those take two parameters or more.
  // The search is random, so a residual that is beyond doubt gets further tries.
  constexpr double kBeyondDoubt = 4;
  for (Index round = 0, retries = 3; round <= contrast.size() / 2 + 3; ++round) {
    const auto [first, second] = largest_residuals(contrast, fit.x);
    if (improves(first, round) || improves(second, round)) continue;
    if (first.evidence < kBeyondDoubt || retries-- == 0) break;
  }
  return fit;
}

}  // namespace unnorm::detail
