// The error bars of a few parameters among very many. The estimate of parameter k responds to the
// data along H⁻¹eₖ alone, so the sandwich within those directions is exact for it. Conjugate
// gradients find them from products with H, which is never formed.
#pragma once

#include <vector>

#include "unnorm/engine/limits.hpp"
#include "unnorm/engine/score_differences.hpp"
#include "unnorm/engine/sketch.hpp"

namespace unnorm::detail {

/// H⁻¹eₖ for each free parameter among those chosen, scaled to a curvature of 1.
struct ChosenDirections {
  Eigen::MatrixXd directions;
  std::vector<Index> unidentified;  ///< Those along whose direction H vanishes. They have none.
};

template <Real Scalar>
ChosenDirections chosen_directions(const Check& check, const Contrast<Scalar>& contrast,
                                   const Limits& limits, const Eigen::VectorXd& x,
                                   const std::vector<Index>& chosen) {
  constexpr int kMostSteps = 2000;
  constexpr double kResidual = 1e-3;
  constexpr double kFlat = std::same_as<Scalar, float> ? 1e-5 : 1e-9;  // of the unit diagonal
  const Index size = x.size();
  const Mask free = limits.free_at(x);
  const Eigen::MatrixXd rows = sketch(contrast, x, sums_for_diagonal(size));
  Eigen::VectorXd units(size);  // in which the diagonal of H is about 1
  for (Index i = 0; i < size; ++i) {
    const double curvature = rows.col(i).squaredNorm() + limits.l2[i];
    units[i] = free[i] && curvature > 0 ? 1 / std::sqrt(curvature) : 0;
  }
  const auto times_hessian = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
    const Eigen::MatrixXd direction = units.cwiseProduct(v) / v.norm();
    const ScoreDifferences<Scalar> differences(x, direction);
    const Eigen::VectorXd product = contrast.sum(
        x, 0, contrast.batch.blocks(), size, [&](Kernel<Scalar>& kernel, Index, Totals& totals) {
          differences.scores(kernel, contrast.loss, totals.data());
        });
    return v.norm() *
           units.cwiseProduct(product / contrast.rows() + limits.l2.cwiseProduct(direction));
  };
  ChosenDirections found{Eigen::MatrixXd(size, 0), {}};
  for (const Index k : chosen) {
    if (!free[k]) continue;
    Eigen::VectorXd solution = Eigen::VectorXd::Zero(size);
    Eigen::VectorXd residual = Eigen::VectorXd::Unit(size, k);
    Eigen::VectorXd way = residual;
    bool flat = units[k] == 0;
    for (int step = 0; !flat && residual.norm() > kResidual; ++step) {
      if (step == kMostSteps) {
        check.fail(Cause::precision_lost, "the curvature is too uneven to give the error of ",
                   "parameter ", k, "; centre and scale the data, or set options.l2");
      }
      const Eigen::VectorXd image = times_hessian(way);
      const double before = residual.squaredNorm();
      flat = !(way.dot(image) > kFlat * way.squaredNorm());
      solution += before / way.dot(image) * way;
      residual -= before / way.dot(image) * image;
      way = residual + residual.squaredNorm() / before * way;
    }
    if (flat) {
      found.unidentified.push_back(k);
      continue;
    }
    found.directions.conservativeResize(Eigen::NoChange, found.directions.cols() + 1);
    found.directions.rightCols(1) = units.cwiseProduct(solution) / std::sqrt(solution[k]);
  }
  return found;
}

}  // namespace unnorm::detail
