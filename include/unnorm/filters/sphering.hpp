// The map from image patches to points on a sphere.
#pragma once

#include <cmath>

#include "unnorm/core/data_view.hpp"

namespace unnorm {

/// Takes brightness, correlations and contrast out of patches, so that what still tells them from
/// uniform noise on a sphere is their structure.
struct Sphering {
  /// d × pixels. Each row sums to 0. A filter w on the sphere is w · whitening on the pixels.
  Eigen::MatrixXd whitening{};
  /// For `transform`; 0 means all that OpenMP offers.
  int threads = 0;

  /// The number of variables, d.
  Index dimension() const { return whitening.rows(); }
  /// √d, which gives each variable a variance of about 1.
  double radius() const { return std::sqrt(static_cast<double>(dimension())); }

  /// The point on the sphere for each row. A flat patch has none, and is refused.
  template <Real Scalar = float>
  Matrix<Scalar> transform(const DataView& patches) const;
};

/// Removes each row's mean, and whitens by the leading `dimension` principal components.
UNNORM_LAZY Sphering fit_sphering(const DataView& patches, Index dimension, int threads = 0);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/filters/sphering_impl.hpp"
#endif
