// Drops the directions of the data that hold nothing but the rounding of its values.
//
// Rounding gives dependent columns full rank, and whitening would blow the last directions up into
// sources. Each column adds an error of its own, of variance step² / 12. All may share one more: it
// arises when a common reference is subtracted from rounded values, and they are rounded again. A
// direction is dropped if these errors account both for its variance and for its range.
#pragma once

#include <vector>

#include "unnorm/ica/histogram.hpp"
#include "unnorm/ica/precision.hpp"
#include "unnorm/ica/recording.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/linalg/symmetric_eigen.hpp"

namespace unnorm::detail {

/// Narrows a whitening of these rows, which has their full numerical rank, to the real directions.
UNNORM_LAZY void drop_rounding(const DataView& X, const RowList& rows, int threads,
                               Whitening& white) {
  // A direction may exceed what rounding predicts by this factor, since both are estimates.
  constexpr double kMargin = 1.5;
  Random random(0, "precision");
  const Part part = Part::of(X.ranks(), std::ssize(rows));
  RowList chosen = resample({}, std::ssize(rows), 256, random, part);
  for (Index& row : chosen) row = rows[row];
  const Eigen::MatrixXd some = X.gather_all(chosen);
  Eigen::VectorXd steps(X.cols());
  Eigen::VectorXd largest_steps(X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    std::vector<double> values(&some(0, j), &some(0, j) + some.rows());
    const Quantization precision = precision_of(std::move(values), static_cast<double>(X.cols()));
    steps[j] = precision.step;
    largest_steps[j] = precision.largest_step;
  }
  // In whitened coordinates, the covariance of the errors gives their share of each direction.
  Eigen::MatrixXd errors(white.rank, X.cols() + 1);
  errors << white.forward * steps.asDiagonal(), white.forward * steps;
  errors /= std::sqrt(12.0);
  if (kMargin * errors.squaredNorm() < 1) return;
  const SymmetricEigen shares(product(errors, errors.transpose(), 1), threads);
  const Eigen::MatrixXd directions = shares.vectors(white.rank).transpose();
  const Eigen::MatrixXd weights = product(directions, white.forward, 1);
  const Eigen::VectorXd widest = weights.cwiseAbs() * largest_steps;
  const AffineMap map = AffineMap::identity(white.rank).then(directions);
  const PointSet<float> points = Recording{X, white, threads}.points(rows, map);
  std::vector<Index> real;
  std::vector<Index> rounding;
  for (Index i = 0; i < white.rank; ++i) {
    const auto [lowest, highest] = extremes(points, i);
    const double range =
        X.ranks().reduced(highest, Reduction::max) - X.ranks().reduced(lowest, Reduction::min);
    const bool explained = kMargin * shares.values()[i] >= 1 && range <= kMargin * widest[i];
    (explained ? rounding : real).push_back(i);
  }
  if (rounding.empty() || real.empty()) return;

  Eigen::MatrixXd dropped = weights(rounding, Eigen::indexing::all);
  const double unit = dropped.cwiseAbs().maxCoeff();
  dropped /= unit;
  white.log_abs_det -= log_abs_det(product(dropped, dropped.transpose(), 1)) / 2 +
                       static_cast<double>(dropped.rows()) * std::log(unit);
  const Eigen::MatrixXd kept = directions(real, Eigen::indexing::all);
  white.forward = product(kept, white.forward, 1);
  white.backward = product(white.backward, kept.transpose(), 1);
  white.rank = kept.rows();
}

}  // namespace unnorm::detail
