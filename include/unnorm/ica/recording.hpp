// The caller's data, seen in the coordinates that ICA works in.
#pragma once

#include <array>
#include <optional>

#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica/row_list.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/whitening.hpp"

namespace unnorm::detail {

/// Sources s = matrix · z + offset, where z is the whitened data.
struct AffineMap {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd offset;
  /// If it has columns, this matrix times standard normal noise is added to s.
  Eigen::MatrixXd dither;

  static AffineMap identity(Index size) {
    return {Eigen::MatrixXd::Identity(size, size), Eigen::VectorXd::Zero(size),
            Eigen::MatrixXd(size, 0)};
  }

  /// This map, followed by a linear one.
  UNNORM_LAZY AffineMap then(const Eigen::MatrixXd& next) const {
    return {product(next, matrix, 1), next * offset, product(next, dither, 1)};
  }
};

/// Data and its whitening.
struct Recording {
  const DataView& data;
  const Whitening& whitening;
  int threads = 0;

  Index sources() const { return whitening.forward.rows(); }

  /// The images of the chosen rows. They are computed in double and kept in float: at about unit
  /// size, its rounding is far below any sampling error, and it halves both time and memory.
  UNNORM_LAZY PointSet<float> points(const RowList& rows, const AffineMap& map) const {
    const Eigen::MatrixXd matrix = product(map.matrix, whitening.forward, 1);
    PointSet<float> set(std::ssize(rows));
    PerThread<std::array<Block<double>, 2>> scratch(threads);
    parallel_for(set.blocks(), threads, [&](Index b, int thread) {
      Block<double>& centred = scratch.get(thread)[0];
      Block<double>& mapped = scratch.get(thread)[1];
      centred.resize(Eigen::NoChange, data.cols());
      data.visit([&](auto x) {
        const auto part = std::span(rows).subspan(b * kBlockRows, set.rows_in(b));
        for (Index j = 0; j < centred.cols(); ++j) {
          double* column = &centred(0, j);
          const double mean = whitening.mean[j];
          for (const Index row : part) *column++ = x(row, j) - mean;
          std::fill(column, &centred(0, j) + kBlockRows, column[-1]);
        }
      });
      multiply(centred, matrix, mapped);
      if (map.dither.cols() > 0) {
        Block<double> noise(kBlockRows, sources());
        Random(0, "dither", rows[b * kBlockRows]).fill_normal(noise);
        multiply(noise, map.dither, centred);
        mapped += centred;
      }
      set.points[b] = (mapped.rowwise() + map.offset.transpose()).cast<float>();
    });
    return set;
  }
};

/// Replaces each point s by matrix · s.
UNNORM_LAZY void apply(const Eigen::MatrixXd& matrix, PointSet<float>& set, int threads) {
  const Eigen::MatrixXf rounded = matrix.cast<float>();
  PerThread<Block<float>> scratch(threads);
  parallel_for(set.blocks(), threads, [&](Index b, int thread) {
    multiply(set.points[b], rounded, scratch.get(thread));
    set.points[b] = scratch.get(thread);
  });
}

/// The mean and the covariance of points, after `change` has been applied to each of their blocks.
template <class Change>
std::pair<Eigen::VectorXd, Eigen::MatrixXd> mean_and_covariance(const PointSet<float>& set,
                                                                int threads, const Change& change) {
  const auto load = [&](Index b, Block<double>& out) {
    out = set.points[b].cast<double>();
    change(out);
    out.bottomRows(kBlockRows - set.rows_in(b)).setZero();
  };
  CrossProducts total = cross_products(set.blocks(), columns_of(set), load, threads);
  set.ranks().reduce(total.sums);
  set.ranks().reduce(total.products);
  const Eigen::VectorXd mean = total.sums / set.total_weight;
  return {mean, total.products / set.total_weight - mean.lazyProduct(mean.transpose())};
}

/// `map`, followed by the whitening of these rows, if they have full rank.
UNNORM_LAZY std::optional<AffineMap> whitened_on(const Recording& recording, const RowList& rows,
                                                 const AffineMap& map) {
  const Index size = recording.sources();
  const auto [mean, covariance] =
      mean_and_covariance(recording.points(rows, map), recording.threads, [](Block<double>&) {});
  const Cholesky cholesky(covariance);
  if (!cholesky.succeeded()) return std::nullopt;
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  for (Index j = 0; j < size; ++j) cholesky.solve_lower(&inverse(0, j), j);
  // A direction of deviation under 10⁻⁶ holds only the rounding to float.
  if (!(inverse.norm() < 1e6)) return std::nullopt;
  return AffineMap{map.matrix, map.offset - mean, map.dither}.then(inverse);
}

}  // namespace unnorm::detail
