// Sphering: each patch loses its mean, is whitened, and is scaled to a fixed length.
#pragma once

#include "unnorm/core/checks.hpp"
#include "unnorm/core/map_blocks.hpp"
#include "unnorm/filters/sphering.hpp"
#include "unnorm/linalg/whitening.hpp"

namespace unnorm {

template <Real Scalar>
Matrix<Scalar> Sphering::transform(const DataView& patches) const {
  const detail::Check check("Sphering::transform");
  check.data_with_columns("patches", patches, whitening.cols(), threads);
  Matrix<Scalar> points(patches.rows(), dimension());
  detail::parallel_for(patches.blocks(), threads, [&](Index block, int) {
    Block<double> pixels;
    Block<double> white;
    patches.load(block, pixels);
    // Rows of `whitening` sum to 0, so any pixel may be subtracted. A flat patch becomes 0.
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

template <class>
Sphering fit_sphering(const DataView& patches, Index dimension, int threads) {
  const detail::Check check("fit_sphering");
  const detail::SerialEigen serial;
  check.data("patches", patches, threads);
  check.between("dimension", dimension, 2, patches.cols() - 1);
  const auto remove_means = [](Block<double>& pixels) -> const Block<double>& {
    for (Index j = pixels.cols() - 1; j >= 0; --j) pixels.col(j) -= pixels.col(0);
    return pixels.colwise() -= pixels.rowwise().mean().eval();
  };
  const auto centred =
      detail::map_blocks<Eigen::MatrixXd, double>(patches, patches.cols(), threads, remove_means);
  detail::Whitening white = detail::whitening(detail::moments(centred, threads), dimension);
  check.that(dimension <= white.rank, "dimension", dimension, "at most ", white.rank,
             ", the rank of the patches without their means");
  const Eigen::VectorXd rounding = white.forward.rowwise().mean();
  return {white.forward.colwise() - rounding, threads};
}

}  // namespace unnorm
