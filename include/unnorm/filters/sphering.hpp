// The map from image patches to points on a sphere.
#pragma once

#include <cmath>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/products.hpp"
#include "unnorm/linalg/whitening.hpp"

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
  Matrix<Scalar> transform(const DataView& patches) const {
    const detail::Check check("Sphering::transform");
    check.data_with_columns("patches", patches, whitening.cols(), threads);
    Matrix<Scalar> points(patches.rows(), dimension());
    detail::parallel_for(patches.blocks(), threads, [&](Index block, int) {
      Block<double> pixels;
      Block<double> white;
      patches.load(block, pixels);
      // Any pixel serves as the level, and this way a flat patch becomes exactly 0.
      for (Index j = pixels.cols() - 1; j >= 0; --j) pixels.col(j) -= pixels.col(0);
      multiply(pixels, whitening, white);
      for (Index i = 0; i < kBlockRows; ++i) {
        const double largest = white.row(i).cwiseAbs().maxCoeff();
        if (!(largest > 0 && detail::is_finite(largest))) {
          check.refuse("row ", block * kBlockRows + i, " of patches has a contrast of ", largest,
                       " after whitening, and so no direction; leave flat patches out");
        }
        white.row(i) /= largest;
        white.row(i) *= radius() / white.row(i).norm();
      }
      detail::store_block(white.cast<Scalar>(), block, points);
    });
    return points;
  }
};

/// Removes each row's mean, and whitens by the leading `dimension` principal components.
UNNORM_LAZY Sphering fit_sphering(const DataView& patches, Index dimension, int threads = 0) {
  const detail::Check check("fit_sphering");
  const detail::SerialEigen serial;
  check.data("patches", patches, threads);
  check.between("dimension", dimension, 2, patches.cols() - 1);
  Eigen::MatrixXd levelled(patches.rows(), patches.cols());
  detail::parallel_for(patches.blocks(), threads, [&](Index block, int) {
    Block<double> pixels;
    patches.load(block, pixels);
    for (Index j = pixels.cols() - 1; j >= 0; --j) pixels.col(j) -= pixels.col(0);
    const Eigen::Matrix<double, kBlockRows, 1> means = pixels.rowwise().mean();
    pixels.colwise() -= means;
    detail::store_block(pixels, block, levelled);
  });
  detail::Whitening white = detail::whitening(detail::moments(levelled, threads), dimension);
  check.that(dimension <= white.rank, "dimension", dimension, "at most ", white.rank,
             ", the rank of the patches without their means");
  const Eigen::VectorXd rounding = white.forward.rowwise().mean();
  return {white.forward.colwise() - rounding, threads};
}

}  // namespace unnorm
