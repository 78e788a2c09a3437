// Where a fit starts. A known start is taken as it is, and a linear model starts from 0. Any other
// gets guesses from a search, or if it is large, small random numbers.
#pragma once

#include <functional>
#include <vector>

#include "unnorm/engine/start/search.hpp"
#include "unnorm/linalg/orthogonal_basis.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The most parameters for which a start is searched: each takes some hundred evaluations.
inline constexpr Index kMostSearched = 200;

/// The c at which the model equals the noise at a typical data point: the median of ln pₙ − ln φ
/// over a few blocks. It is NaN if ln φ is not finite at one of their points.
template <Real Scalar>
double matching_constant(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters) {
  constexpr Index kBlocks = 8;
  const Vector<Scalar>& theta = parameters.cast<Scalar>();
  const SharedPoints<Scalar> held = held_by_each(contrast.batch.data, kBlocks * kBlockRows);
  const PointSet<Scalar>& data = *held;
  typename AnyModel<Scalar>::Workspace workspace;
  Column<Scalar> values;
  std::vector<double> gaps;
  for (const Index b : Random(0, "constant").subsample(data.blocks(), kBlocks)) {
    contrast.model.log_density(theta, data.points[b], values, workspace);
    if (!all_finite(values)) return std::numeric_limits<double>::quiet_NaN();
    for (Index i = 0; i < data.rows_in(b); ++i) gaps.push_back(data.log_noise[b][i] - values[i]);
  }
  return middle_value(std::move(gaps));
}

/// The point within the limits, and followed by c if it was only θ.
template <Real Scalar>
Eigen::VectorXd completed_start(const Contrast<Scalar>& contrast, const Limits& limits,
                                Eigen::VectorXd x) {
  x = limits.clamp(std::move(x));
  if (x.size() == contrast.size()) return x;
  const double constant = matching_constant(contrast, x);
  x.conservativeResize(contrast.size());
  x[x.size() - 1] = constant;
  return limits.clamp(std::move(x));
}

/// Those of the points, once completed, at which the loss and its gradient are finite.
template <Real Scalar>
std::vector<Eigen::VectorXd> usable_starts(const Contrast<Scalar>& contrast, const Limits& limits,
                                           const std::vector<Eigen::VectorXd>& points) {
  std::vector<Eigen::VectorXd> usable;
  for (const Eigen::VectorXd& point : points) {
    const Eigen::VectorXd x = completed_start(contrast, limits, point);
    if (all_finite(x) && contrast.evaluate(x).is_usable()) usable.push_back(x);
  }
  return usable;
}

/// Throws for want of a usable start, naming a row at which ln φ is not finite for this θ.
template <Real Scalar>
[[noreturn]] void fail_to_start(const Check& check, const AnyModel<Scalar>& model,
                                const DataView& X, const Eigen::VectorXd& weights,
                                const Eigen::VectorXd& start) {
  const Index count = model.parameter_count();
  const Vector<Scalar> values = fitted_log_density(
      check, model, start.size() > 0 ? start : Eigen::VectorXd::Ones(count), 0, X, 1);
  std::string where;
  for (const Index row : present_rows(weights, X.rows())) {
    if (where.empty() && !is_finite(values[row]))
      where = text(X.ranks().place(), "ln φ is not finite at row ", row);
  }
  if (where = X.ranks().first_text(where); !where.empty()) {
    check.fail(Cause::no_start, where, " of X at the start; if that row is possible ",
               "under the model, give options.start at which it is");
  }
  check.fail(Cause::no_start,
             "the loss or its gradient is not finite at the start; give options.start at which ",
             "both are, or declare where ln φ is smooth with with_support");
}

/// From a symmetric start, such as equal components, the gradient never breaks the symmetry, and
/// the fit ends at a saddle. The directions that would break it are flat to first order. Returns
/// the start moved along them, which is the start itself if there are none.
template <Real Scalar>
Eigen::VectorXd without_symmetry(const Contrast<Scalar>& contrast, const Limits& limits,
                                 Eigen::VectorXd x, Random& random) {
  const OrthogonalBasis basis(sketch(contrast, x, sums_for(x.size())), limits.free_at(x), 1e-5);
  for (const Index k : basis.flat) x += (0.1 + 0.3 * random.uniform()) * basis.directions.col(k);
  return x;
}

/// A random θ, to break symmetries. For a large model it is so small that the loss cannot tell it
/// from 0 in any units, or near 1 if the model is not defined at 0.
template <Real Scalar>
Eigen::VectorXd small_random_start(const Contrast<Scalar>& contrast, const Limits& limits,
                                   Random& random) {
  constexpr int kMostCuts = 100;  // which span 60 decades
  Eigen::VectorXd theta(contrast.size() - 1);
  random.fill_normal(theta);
  theta *= 0.1;
  if (theta.size() <= kMostSearched) return theta;
  const auto loss = [&](const Eigen::VectorXd& at) {
    return contrast.value(completed_start(contrast, limits, at));
  };
  const double at_zero = loss(0 * theta);
  if (!is_finite(at_zero)) return theta.array() + 1;
  for (int cut = 0; cut < kMostCuts && !(std::abs(loss(theta) - at_zero) < 3e-3); ++cut) theta /= 4;
  return theta;
}

/// Usable points, θ followed by c, to start from: the known start if there is one, and guesses up
/// to the number that `options.starts` asks for. There may be none. `search`, if any, gives about
/// so many guesses.
template <Real Scalar>
std::vector<Eigen::VectorXd> starting_points(
    const Contrast<Scalar>& contrast, const Eigen::VectorXd& known, const Limits& limits,
    const NceOptions& options, const std::function<std::vector<Eigen::VectorXd>(Index)>& search) {
  const Index count = contrast.size() - 1;
  const bool may_search = search && count <= kMostSearched;
  std::vector<Eigen::VectorXd> starts;
  const auto offer = [&](const std::vector<Eigen::VectorXd>& points) {
    for (Eigen::VectorXd& x : usable_starts(contrast, limits, points))
      starts.push_back(std::move(x));
  };
  if (known.size() > 0) {
    offer({known});
    if (starts.empty() && options.start.size() > 0) return starts;
  } else if (contrast.model.is_linear()) {
    offer({Eigen::VectorXd::Zero(count)});
  }
  Random random(options.seed, "small starts");
  if (!starts.empty() && !contrast.model.is_linear() && may_search) {
    const Eigen::VectorXd moved = without_symmetry(contrast, limits, starts[0], random);
    if (moved != starts[0]) offer({moved});
  }
  const Index wanted = options.starts > 0                  ? options.starts
                       : starts.size() == 1 || !may_search ? 1
                       : count > 50                        ? 2
                                                           : 5;
  // The plainest guess comes first, so that of equivalent optima the plainest is kept.
  if (starts.empty() && wanted > 1) offer({Eigen::VectorXd::Ones(count)});
  if (may_search && std::ssize(starts) < wanted) offer(search(wanted - std::ssize(starts)));
  for (Index tries = std::ssize(starts); tries < wanted; ++tries) {
    offer({small_random_start(contrast, limits, random)});
  }
  return starts;
}

/// Makes each negative parameter positive if that leaves φ as it is, as for σ in (x / σ)².
template <Real Scalar>
void prefer_positive(const Contrast<Scalar>& contrast, const Limits& limits, Eigen::VectorXd& x) {
  const Block<double> points = typical_points(contrast.data());
  const Column<double> before = Probe<Scalar>(contrast.model, x)(points);
  for (Index i = 0; i + 1 < x.size(); ++i) {
    if (x[i] >= 0 || -x[i] > limits.upper[i]) continue;
    Eigen::VectorXd flipped = x;
    flipped[i] = -x[i];
    if ((Probe<Scalar>(contrast.model, flipped)(points) == before).all() &&
        contrast.value(flipped) == contrast.value(x)) {
      x = flipped;
    }
  }
}

}  // namespace unnorm::detail
