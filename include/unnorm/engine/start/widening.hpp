// A better start for a linear model against noise with heavy tails. Terms such as those of a
// polynomial are vast in the far tails, where a few points stop a search at once, however distant
// the optimum. So the model is fitted against the noise in a box around the data, and then in ever
// larger ones.
#pragma once

#include "unnorm/engine/descent.hpp"
#include "unnorm/engine/noise_sampler.hpp"

namespace unnorm::detail {

/// The last of those fits, or `start` if that is better on all the noise.
template <Real Scalar>
Eigen::VectorXd widened_start(const Contrast<Scalar>& pilot, const Limits& limits,
                              const Eigen::VectorXd& start, const DescentOptions& options) {
  ProductSet hull(pilot.model.dimension(), {kInfinity<>, -kInfinity<>});
  for (const Block<Scalar>& block : pilot.data().points) {
    for (Index j = 0; Domain & range : hull.domains) {
      range.lower = std::min<double>(range.lower, block.col(j).minCoeff());
      range.upper = std::max<double>(range.upper, block.col(j++).maxCoeff());
    }
  }
  Eigen::VectorXd x = start;
  for (const double margin : {0.25, 1.0, 4.0, 32.0, 1000.0}) {
    ProductSet box = hull;
    for (Domain& range : box.domains) {
      const double room = margin * (range.upper - range.lower);
      range = room > 0 ? Domain{range.lower - room, range.upper + room} : Domain{};
    }
    if (support_includes(box, pilot.model.support())) break;
    const auto within =
        shared(SupportMask<Scalar>(box, pilot.data().points[0].row(0))(pilot.noise()));
    const Minimum found = Descent(pilot.on({pilot.batch.data, within}), limits, options).from(x);
    x = found.x;
    if ((pilot.value(x) - found.summary.loss) * pilot.rows() < 1) break;
  }
  if (x == start) return x;
  const Evaluation found = pilot.evaluate(x);
  return found.is_usable() && found.loss < pilot.value(start) ? x : start;
}

}  // namespace unnorm::detail
