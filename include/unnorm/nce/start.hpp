// Where a fit starts.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/nce/curvature.hpp"
#include "unnorm/nce/start_search.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The c at which the model equals the noise at a typical data point: the median of ln pₙ − ln φ
/// over a few blocks. It is NaN if ln φ is not finite at one of their points.
template <Real Scalar>
double matching_constant(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters) {
  constexpr Index kBlocks = 8;
  const Vector<Scalar>& theta = parameters.cast<Scalar>();
  BlockLoss<Scalar> kernel(objective.model(), theta, 0);
  std::vector<double> log_ratios;
  const PointSet<Scalar>& data = objective.points(Side::data);
  const Index visited = std::min(kBlocks, data.blocks());
  for (Index item = 0; item < visited; ++item) {
    const Index block = item * data.blocks() / visited;
    kernel.loss(data, block, Side::data);
    for (Index i = 0; i < data.rows_in(block); ++i) {
      if (!is_finite(kernel.log_model()[i])) return std::numeric_limits<double>::quiet_NaN();
      log_ratios.push_back(data.log_noise[block][i] - kernel.log_model()[i]);
    }
  }
  return middle_value(std::move(log_ratios));
}

/// The caller's start, else the model's own, else an empty vector.
template <Real Scalar>
Eigen::VectorXd known_start(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
                            const Eigen::VectorXd& given) {
  Eigen::VectorXd start = given.size() > 0 ? given : model.start(X);
  const std::string_view name = given.size() > 0 ? "options.start" : "the model's start";
  const Index count = model.parameter_count();
  if (start.size() > 0 && start.size() != count + 1) check.size(name, start.size(), count);
  check.finite(name, start);
  return start;
}

/// Whether the loss and its gradient are finite at a point.
template <Real Scalar>
bool is_usable(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters) {
  const auto found = objective.evaluate(parameters);
  return is_finite(found.loss) && all_finite(found.gradient);
}

/// The start within the limits and followed by c, or an empty vector if that is not usable.
template <Real Scalar>
Eigen::VectorXd usable_start(const NceObjective<Scalar>& objective, const Limits& limits,
                             Eigen::VectorXd start) {
  start = limits.clamp(std::move(start));
  if (start.size() < objective.size()) {
    const double constant = matching_constant(objective, start);
    start.conservativeResize(objective.size());
    start[objective.size() - 1] = constant;
    start = limits.clamp(std::move(start));
  }
  return all_finite(start) && is_usable(objective, start) ? start : Eigen::VectorXd();
}

/// Throws for want of a usable start, naming a row at which ln φ is not finite for this θ.
template <Real Scalar>
[[noreturn]] void fail_to_start(const Check& check, const AnyModel<Scalar>& model,
                                const DataView& X, const NceOptions& options,
                                const Eigen::VectorXd& start) {
  const Index count = model.parameter_count();
  const Vector<Scalar> values = log_density(
      model, start.size() > 0 ? Eigen::VectorXd(start.head(count)) : Eigen::VectorXd::Ones(count),
      X, 1);
  for (const Index row : present_rows(options.weights, X.rows())) {
    if (is_finite(values[row])) continue;
    check.fail("ln φ is not finite at row ", row, " of X at the start; if that row is possible ",
               "under the model, give options.start at which it is");
  }
  check.fail("the loss or its gradient is not finite at the start; give options.start at which ",
             "both are, or declare where ln φ is smooth with with_support");
}

/// From a symmetric start, such as equal components, the gradient never breaks the symmetry, and
/// the fit ends at a saddle. The directions that would break it are flat to first order. Returns a
/// step along them, or an empty vector if there are none.
template <Real Scalar>
Eigen::VectorXd symmetry_breaking_step(const NceObjective<Scalar>& objective,
                                       const Eigen::VectorXd& start, const Limits& limits,
                                       Random& random) {
  const OrthogonalBasis basis(sketch_gradients(objective, start, 0), limits.free_at(start), 1e-5);
  if (basis.flat.empty()) return {};
  Eigen::VectorXd step = Eigen::VectorXd::Zero(start.size());
  for (const Index k : basis.flat) step += (0.1 + 0.3 * random.uniform()) * basis.directions.col(k);
  return step;
}

/// Usable points, θ followed by c, to start from: the known start if there is one, and guesses up
/// to the number that `options.starts` asks for. There may be none.
template <Real Scalar>
std::vector<Eigen::VectorXd> starting_points(const NceObjective<Scalar>& objective,
                                             const Eigen::VectorXd& known, const Limits& limits,
                                             const NceOptions& options) {
  constexpr Index kMaxSearched = 200;  // parameters
  const Index count = objective.size() - 1;
  std::vector<Eigen::VectorXd> starts;
  const auto offer = [&](const Eigen::VectorXd& start) {
    starts.push_back(usable_start(objective, limits, start));
    if (starts.back().size() == 0) starts.pop_back();
  };
  if (known.size() > 0) {
    offer(known);
    if (starts.empty() && options.start.size() > 0) return starts;
  } else if (objective.model().is_linear()) {
    offer(Eigen::VectorXd::Zero(count));
  }
  Random random(options.seed, "small starts");
  if (!starts.empty() && !objective.model().is_linear() && count <= kMaxSearched) {
    const Eigen::VectorXd step = symmetry_breaking_step(objective, starts[0], limits, random);
    if (step.size() > 0) offer(starts[0] + step);
  }
  const Index wanted = options.starts > 0   ? options.starts
                       : starts.size() == 1 ? 1
                       : count > 50         ? 2
                                            : 5;
  if (std::ssize(starts) >= wanted) return starts;
  // The plainest guess comes first, so that of equivalent optima the plainest is kept.
  if (starts.empty() && wanted > 1) offer(Eigen::VectorXd::Ones(count));
  if (count <= kMaxSearched) {
    // More variables would mostly repeat the values of these, and make the search slower.
    constexpr Index kMostVariables = 24;
    const auto some = thinned(objective.points(Side::data), kBlockRows);
    PlausibleValues<Scalar> values;
    for (const Index j : random.subsample(objective.model().dimension(), kMostVariables)) {
      values.add_column(sorted_column(*some, j));
    }
    StartSearch<Scalar> search(objective, limits, values);
    for (const auto& theta : search.run(wanted - std::ssize(starts), options.seed)) offer(theta);
  }
  for (Index tries = std::ssize(starts); tries < wanted; ++tries) {
    Eigen::VectorXd theta(count);
    random.fill_normal(theta);
    offer(0.1 * theta);
  }
  return starts;
}

}  // namespace unnorm::detail
