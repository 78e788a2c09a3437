// A start for models such as polynomials, whose terms are vast in the far tails of the noise. There
// a few points are walls that stop a search at once, however distant the optimum.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "unnorm/nce/solver.hpp"

namespace unnorm::detail {

/// The box around the points, with a margin of so many times their range on each side.
template <Real Scalar>
ProductSet surroundings(const PointSet<Scalar>& set, double margin) {
  std::vector<Domain> domains(set.points.front().cols());
  for (Index j = 0; j < std::ssize(domains); ++j) {
    double least = kInfinity<>;
    double greatest = -kInfinity<>;
    for (Index i = 0; i < set.count; ++i) {
      const double x = set.points[i / kBlockRows](i % kBlockRows, j);
      least = std::min(least, x);
      greatest = std::max(greatest, x);
    }
    const double room = margin * (greatest - least);
    if (room > 0) domains[j] = Domain{least - room, greatest + room};
  }
  return ProductSet(std::move(domains));
}

/// Fits against the noise near the data, then against more and more of it. Returns the last
/// optimum, or the start if that does better against all the noise.
template <Real Scalar>
Eigen::VectorXd widen_gradually(const NceObjective<Scalar>& objective, const Limits& limits,
                                const NceOptions& options, const Eigen::VectorXd& start) {
  const auto data = std::make_shared<const PointSet<Scalar>>(objective.points(Side::data));
  const Support support = objective.model().support();
  Eigen::VectorXd x = start;
  double whole_loss = objective.evaluate(start).loss;
  const double initial_loss = whole_loss;
  for (const double margin : {0.25, 1.0, 4.0, 32.0, 1000.0}) {
    const Support box = surroundings(*data, margin);
    if (support_includes(box, support)) break;
    const SupportMask<Scalar> mask(box, *data);
    const NceObjective<Scalar> narrowed(
        objective.model(), data,
        std::make_shared<const PointSet<Scalar>>(mask(objective.points(Side::noise))),
        objective.threads());
    const Minimum found = NceSolver<Scalar>(narrowed, limits, options, "starting").descend(x);
    x = found.x;
    whole_loss = objective.evaluate(x).loss;
    if ((whole_loss - found.summary.loss) * data->total_weight < 1) break;
  }
  return whole_loss < initial_loss && is_usable(objective, x) ? x : start;
}

}  // namespace unnorm::detail
