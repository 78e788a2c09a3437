// Refuses an optimum whose numbers would mean nothing.
#pragma once

#include <numbers>
#include <string>
#include <vector>

#include "unnorm/nce/curvature.hpp"
#include "unnorm/nce/edges.hpp"
#include "unnorm/nce/integrability.hpp"
#include "unnorm/nce/limits.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// Positions among θ followed by c, in words, such as "θ[0], θ[3] and c".
inline std::string parameter_names(const std::vector<Index>& positions, Index count) {
  constexpr Index kMostNamed = 12;
  const Index size = std::ssize(positions);
  std::string names;
  for (Index k = 0; k < std::min(size, kMostNamed); ++k) {
    names += k == 0 ? "" : k + 1 < size ? ", " : " and ";
    names += positions[k] == count ? "c" : text("θ[", positions[k], "]");
  }
  return size > kMostNamed ? text(names, " and ", size - kMostNamed, " more") : names;
}

/// The set over which Z was taken, in words.
template <Real Scalar>
std::string describe_support(const NceObjective<Scalar>& objective, const Eigen::VectorXd& end) {
  const Support support = objective.model().support();
  std::string words = is_declared(support) ? describe(support) : "that of the noise";
  const Vector<Scalar> theta = end.head(objective.size() - 1).template cast<Scalar>();
  BlockLoss<Scalar> kernel(objective.model(), theta, 0);
  const PointSet<Scalar>& noise = objective.points(Side::noise);
  for (Index block = 0; block < std::min<Index>(noise.blocks(), 64); ++block) {
    kernel.loss(noise, block, Side::noise);
    if (!all_finite(kernel.log_model())) return words + ", where ln φ is finite";
  }
  return words;
}

/// The parameters that are running off to infinity, as they do when the model can give probability
/// 0 to a region without data. The points that they act on have by then ceased to count, so a part
/// of their way from the start is flat: going on along it costs nothing, though going back does.
/// Beyond kMostDense parameters only those are found that are flat one by one.
template <Real Scalar, template <class> class Loss>
std::vector<Index> runaway_parameters(const Loss<Scalar>& objective, const Limits& limits,
                                      const Eigen::VectorXd& start, const Eigen::VectorXd& end) {
  const Index size = end.size();
  const double rows = objective.points(Side::data).total_weight;
  const double ridge = std::min(1e-5, 0.02 / rows);  // far below the curvature that one row gives
  const Index sketches = size <= kAlwaysDense || size > kMostDense ? 0 : 64 + 2 * size;
  Eigen::MatrixXd gradients = sketch_gradients(objective, end, 0, sketches);
  Mask free = limits.free_at(end);
  Mask idle(size);
  for (Index i = 0; i < size; ++i) {
    const double ahead = end[i] > start[i] ? limits.upper[i] : limits.lower[i];
    free[i] = free[i] && !is_finite(ahead) && limits.l1[i] == 0 && limits.l2[i] == 0;
    idle[i] = free[i] && gradients.col(i).isZero(0);
  }
  if (!free.any()) return {};

  // On a unit diagonal, (λ (H + λ)⁻¹)³ keeps what is flatter than λ, and removes all else.
  const GramPreconditioner damped(std::move(gradients), ridge, objective.threads());
  const Eigen::VectorXd& units = damped.inverse_norms();
  Eigen::VectorXd way = free.select(end - start, 0);
  for (int pass = 0; pass < 3; ++pass) {
    way = ridge * damped(way.cwiseQuotient(units).cwiseQuotient(units), free);
  }
  way = idle.select(end - start, way);
  std::vector<Index> running;
  for (Index i = 0; i + 1 < size; ++i) {
    if (std::abs(way[i]) > std::max(0.3 * std::abs(end[i] - start[i]), 0.5 * units[i]))
      running.push_back(i);
  }
  if (running.empty()) return {};
  const double slack = 1e-3 + 10 * kLossResolution<Scalar> * rows;
  const double loss = objective.evaluate(end).loss;
  const auto cost = [&](double times) {
    return (objective.evaluate(end + times * way).loss - loss) * rows;
  };
  return cost(1) <= slack && !(cost(-2) <= 100 * slack) ? running : std::vector<Index>{};
}

/// Throws FitError unless φ has a finite integral over the variables from `first` on.
template <Real Scalar>
void check_integrates(const Check& check, const AnyModel<Scalar>& model,
                      const Eigen::VectorXd& parameters, const PointSet<Scalar>& data,
                      Index first = 0) {
  const Block<double> origins = typical_points(data);
  TailExplorer<Scalar> tails(model, parameters, origins, first);
  if (!tails.diverges_along_rays() && !tails.diverges_along_ridge() &&
      !EdgeExplorer<Scalar>(model, parameters, origins, first).has_pole())
    return;
  const std::vector<Domain> domains = domains_of(model.support());
  check.fail("the fitted φ does not integrate over ",
             describe(ProductSet(std::vector(domains.begin() + first, domains.end()))),
             ", so it is no density there; declare the set that the model lives on with ",
             "with_support (a Box, a ProductSet or a Sphere), or make φ decay by another term ",
             "or by bounds on θ");
}

/// Throws FitError if a parameter changes the loss in jumps, of which the gradient knows nothing:
/// because it moves an edge of the support, or only ever enters a comparison.
template <Real Scalar, template <class> class Loss>
void check_differentiable(const Check& check, const Loss<Scalar>& objective, const Limits& limits,
                          const Eigen::VectorXd& end, Index first = 0) {
  if (objective.model().is_linear() || objective.model().is_network()) return;
  std::vector<Index> estimated;
  const Mask free = limits.free_at(end);
  for (Index i = 0; i + 1 < end.size(); ++i) {
    if (free[i]) estimated.push_back(i);
  }
  const PointSet<Scalar>& data = objective.points(Side::data);
  std::vector<Index> jumping =
      EdgeExplorer<Scalar>(objective.model(), end, typical_points(data), first)
          .moving_parameters(estimated);
  const auto at_end = objective.evaluate(end);
  for (const Index i : estimated) {
    if (!jumping.empty() || at_end.gradient[i] != 0) continue;
    for (const double sign : {1, -1}) {
      Eigen::VectorXd moved = end;
      moved[i] += sign * 0.05 * (end[i] != 0 ? end[i] : 1);
      if (!limits.free_at(moved)[i]) continue;
      const auto there = objective.evaluate(moved);
      const double change = std::abs(there.loss - at_end.loss) * data.total_weight;
      if (is_finite(change) && change > 0.01 && there.gradient[i] == 0) jumping = {i};
    }
  }
  if (jumping.empty()) return;
  check.fail("ln φ jumps as ", parameter_names(jumping, end.size() - 1), " moves an edge of the ",
             "support or a threshold, which no gradient can follow; put an edge at the outermost ",
             "row with options.start and options.frozen, and smooth a threshold with a sigmoid");
}

/// Throws FitError if the loss falls without end. That shows at any point on its way, optimum or
/// not. Returns the parameters for NceSummary::unbounded.
template <Real Scalar>
std::vector<Index> check_bounded(const Check& check, const NceObjective<Scalar>& objective,
                                 const Limits& limits, const Eigen::VectorXd& start,
                                 const Eigen::VectorXd& end) {
  const Index count = objective.size() - 1;
  std::vector<Index> running = runaway_parameters(objective, limits, start, end);
  // On a finite set the probabilities converge all the same, and so do the other parameters.
  if (running.empty() ||
      (is_finite_set(objective.model().support()) && 4 * std::ssize(running) <= count))
    return running;
  check.fail("no finite optimum: the loss keeps falling as ", parameter_names(running, count),
             running.size() == 1 ? " runs" : " run", " off to infinity, as when a column of X ",
             "is constant or some combination of values never occurs; set options.l2 or bounds, ",
             "or give more rows");
}

/// Throws FitError, with the cause and the remedy, unless the result of a search from `start` means
/// what its status says. `loss` is without penalties. Returns those for NceSummary::unbounded.
template <Real Scalar>
std::vector<Index> check_optimum(const Check& check, const NceObjective<Scalar>& objective,
                                 const Limits& limits, const Eigen::VectorXd& start,
                                 const Minimum& minimum, double loss, bool default_noise) {
  const Eigen::VectorXd& end = minimum.x;
  const Index count = objective.size() - 1;
  if (minimum.summary.status == Status::cancelled) return {};
  // With even one point on the wrong side, the loss is at least ln 2 / T. Below that the classes
  // are separated, and a steeper model would always do better.
  if (loss * objective.points(Side::data).total_weight < std::numbers::ln2) {
    check.fail("no overlap of data and noise: the model tells every data point from every noise ",
               "point, so the loss has no finite optimum; ",
               default_noise ? "give more rows, fewer parameters or a penalty"
                             : "use noise that resembles the data, or more points");
  }
  if (!minimum.summary.finished()) return check_bounded(check, objective, limits, start, end);
  check_differentiable(check, objective, limits, end);
  check_integrates(check, objective.model(), end, objective.points(Side::data));
  std::vector<Index> running = check_bounded(check, objective, limits, start, end);
  if (std::abs(end[count]) * std::numeric_limits<Scalar>::epsilon() > 0.01) {
    check.fail("ln Z is ", -end[count], ", so large that ln φ − ln Z has no digits left; centre ",
               "the data, or write ln φ in terms of x less its mean");
  }
  if (rounding_blur(objective, end, limits.free_at(end)) > 0.02) {
    check.fail("θ has no digits left: rounding it to the model's scalar type changes the density; ",
               "centre the data", std::same_as<Scalar, float> ? ", or use a model in double" : "");
  }
  return running;
}

/// Runs the checks of a fit. One wild value is a usual cause of their failing, so if X has one, the
/// error names it.
template <class Checks>
auto naming_wild_values(const DataView& X, const Eigen::VectorXd& weights, const Checks& checks) {
  constexpr double kWild = 10;  // times the range of the middle 90%
  try {
    return checks();
  } catch (const FitError& error) {
    const std::vector<Index> rows = present_rows(weights, X.rows());
    double farthest = kWild;
    std::string note;
    for (Index j = 0; j < X.cols(); ++j) {
      std::vector<double> values;
      for (const Index i : rows) values.push_back(X(i, j));
      const double low = quantile(values, 0.05);
      const double high = quantile(values, 0.95);
      for (const Index i : rows) {
        const double distance = std::max(low - X(i, j), X(i, j) - high) / (high - low);
        if (!(low < high && distance > farthest)) continue;
        farthest = distance;
        note = text(". The cause may be the value ", X(i, j), " at row ", i, ", column ", j,
                    ", far outside the others: if it marks a missing value, leave that row out");
      }
    }
    if (note.empty()) throw;
    throw FitError(error.what() + note);
  }
}

}  // namespace unnorm::detail
