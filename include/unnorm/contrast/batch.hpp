// What every contrastive loss is computed on. All the data is one batch too, so each loss serves
// L-BFGS and Adam alike.
#pragma once

#include <functional>

#include "unnorm/engine/point_set.hpp"

namespace unnorm::detail {

/// Data points, and the points that they are contrasted with.
template <Real Scalar>
struct Batch {
  PointSet<Scalar> data{0};
  PointSet<Scalar> noise{0};
};

/// Returns the mean loss for each data point of a batch, and sets its gradient unless that is null.
/// A loss keeps its scratch space between calls, so pass it by std::ref, and from one thread.
template <Real Scalar>
using BatchLoss = std::function<double(const Batch<Scalar>&, const Eigen::VectorXd& parameters,
                                       Eigen::VectorXd* gradient)>;

/// A copy of X, with every log-density of the noise 0.
template <Real Scalar>
PointSet<Scalar> plain_points(const DataView& X, int threads = 1) {
  PointSet<Scalar> set = copy_points<Scalar>(X, threads);
  for (Column<Scalar>& values : set.log_noise) values.setZero();
  return set;
}

}  // namespace unnorm::detail
