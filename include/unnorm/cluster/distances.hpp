// The distances from rows to all centres, at any magnitude.
#pragma once

#include <cmath>

#include "unnorm/cluster/points.hpp"
#include "unnorm/core/map_blocks.hpp"
#include "unnorm/linalg/projection.hpp"

namespace unnorm::detail {

/// Where squares lie above this, terms that vanished beside them are below their rounding.
inline constexpr double kLeastSquare = 1e-280;

/// The squared distances from one row to all centres, with SIMD across the centres.
template <Real Scalar>
Eigen::ArrayXd squares_from(const DataView& x, Index row, const Matrix<Scalar>& centers) {
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(centers.rows());
  const Index in_packets = squares.size() - squares.size() % simd::kLanes<double>;
  for (Index j = 0; j < x.cols(); ++j) {
    const double value = x(row, j);
    const Scalar* column = &centers(0, j);
    for (Index c = 0; c < in_packets; c += simd::kLanes<double>) {
      const auto step = load_doubles(column + c) - value;
      simd::store(&squares[c], simd::load(&squares[c]) + step * step);
    }
    for (Index c = in_packets; c < squares.size(); ++c) {
      squares[c] += (column[c] - value) * (column[c] - value);
    }
  }
  return squares;
}

/// The distance from a row to a centre, where its square may overflow or vanish.
template <Real Scalar>
double careful_distance(const DataView& x, Index row, const Matrix<Scalar>& centers, Index c) {
  double square = 0;
  for (Index j = 0; j < x.cols(); ++j) square += std::pow(x(row, j) - centers(c, j), 2);
  if (square > kLeastSquare && is_finite(square)) return std::sqrt(square);
  double length = 0;
  for (Index j = 0; j < x.cols(); ++j) length = std::hypot(length, x(row, j) - centers(c, j));
  return length;
}

/// The distance from each row to each centre. Wide rows take ‖x‖² − 2 x·c + ‖c‖², from the mean of
/// the centres, wherever that cancels few enough digits for the result's type.
template <Real Scalar>
Matrix<Scalar> distances_to_centers(const DataView& x, const Matrix<Scalar>& centers, int threads) {
  const Index k = centers.rows();
  Matrix<Scalar> out;
  allocate_in_large_pages(out, x.rows(), k);
  // A square that is not above its floor is taken again.
  const auto store = [&](Index block, Index c, const Column<double>& squares,
                         const Column<double>& floors) {
    auto column = out.col(c);
    store_block(Column<double>(squares.sqrt()), block, column);
    if (Column<double>(squares - floors).minCoeff() > 0 && all_finite(squares)) return;
    for (Index i = 0; i < rows_in_block(x.rows(), block); ++i) {
      if (squares[i] > floors[i] && is_finite(squares[i])) continue;
      const Index row = block * kBlockRows + i;
      column[row] = static_cast<Scalar>(careful_distance(x, row, centers, c));
    }
  };
  if (x.rows() <= kRowsOneByOne) {
    for (Index i = 0; i < x.rows(); ++i) {
      const Eigen::ArrayXd squares = squares_from(x, i, centers);
      for (Index c = 0; c < k; ++c) {
        const bool plain = squares[c] > kLeastSquare && is_finite(squares[c]);
        out(i, c) =
            static_cast<Scalar>(plain ? std::sqrt(squares[c]) : careful_distance(x, i, centers, c));
      }
    }
  } else if (x.cols() < kWideColumns) {
    const Eigen::MatrixXd by_column = centers.transpose().template cast<double>();
    const Column<double> floors = Column<double>::Constant(kLeastSquare);
    PerThread<Block<double>> blocks(threads);
    parallel_for(x.blocks(), threads, [&](Index b, int thread) {
      Block<double>& rows = blocks.get(thread);
      x.load(b, rows);
      Column<double> squares;
      for (Index c = 0; c < k; ++c) {
        squared_distances<double, kBlockRows>(rows.data(), &by_column(0, c), x.cols(),
                                              squares.data());
        store(b, c, squares, floors);
      }
    });
  } else {
    const double share = std::same_as<Scalar, float> ? 0x1p-20 : 0x1p-6;
    const Eigen::VectorXd mean = (centers.template cast<double>() / k).colwise().sum();
    const Eigen::MatrixXd moved = centers.template cast<double>().rowwise() - mean.transpose();
    const Eigen::VectorXd of_centers = moved.rowwise().squaredNorm();
    Eigen::VectorXd of_rows =
        map_blocks<Eigen::VectorXd, double>(x, 1, threads, [&](const Block<double>& rows) {
          Column<double> squares;
          squared_distances<double, kBlockRows>(rows.data(), mean.data(), x.cols(), squares.data());
          return squares;
        });
    of_rows.conservativeResizeLike(Eigen::VectorXd::Zero(x.blocks() * kBlockRows));
    project(x, mean, Eigen::VectorXd::Ones(x.cols()), moved, threads,
            [&](Index b, Index first, const Block<double>& products) {
              for (Index c = 0; c < products.cols(); ++c) {
                const Column<double> gross =
                    of_rows.segment<kBlockRows>(b * kBlockRows).array() + of_centers[first + c];
                store(b, first + c, gross - 2 * products.col(c).array(),
                      share * gross + kLeastSquare);
              }
            });
  }
  return out;
}

}  // namespace unnorm::detail
