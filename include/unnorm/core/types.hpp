// The matrix types that the whole library uses.
#pragma once

#include "unnorm/core/build_flags.hpp"

// A header-only program can use these modules without including them.
#ifndef UNNORM_COMPILED
#include <Eigen/Cholesky>
#include <Eigen/Jacobi>
#include <Eigen/LU>
#endif

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>

#include "unnorm/core/linkage.hpp"

namespace unnorm {

/// The signed type of all sizes and positions.
using Index = std::ptrdiff_t;
static_assert(sizeof(Index) == 8 && std::same_as<Index, Eigen::Index>,
              "unnorm: Eigen::Index must be a 64-bit std::ptrdiff_t; compile for a 64-bit target, "
              "without EIGEN_DEFAULT_DENSE_INDEX_TYPE");

/// The scalar types that the library computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A dense matrix. Where it holds data, rows are samples.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

/// A dense matrix stored row by row, as matrices inside a parameter vector are.
template <class Scalar>
using RowMajorMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A dense column vector.
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// One flag for each coordinate.
using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

/// The number of samples that every kernel takes at once: few enough to stay in cache, and a whole
/// number of SIMD registers, so that no loop has a scalar tail.
inline constexpr Index kBlockRows = 256;

/// kBlockRows samples, a row each. Each variable is contiguous, so SIMD runs across samples.
/// The last block of a data set is filled up with copies of its last sample.
template <class Scalar>
using Block = Eigen::Matrix<Scalar, kBlockRows, Eigen::Dynamic>;

/// One number for each sample of a block.
template <class Scalar>
using Column = Eigen::Array<Scalar, kBlockRows, 1>;

/// +∞, whose negative is the log-density outside a support.
template <class Scalar = double>
inline constexpr Scalar kInfinity = std::numeric_limits<Scalar>::infinity();

namespace detail {

/// "float" or "double".
template <Real Scalar>
inline constexpr const char* kScalarName = std::same_as<Scalar, float> ? "float" : "double";

/// The list of a type's fields, by which it is saved and loaded. archive/ has them all.
template <class T>
struct Fields;

/// How many blocks hold `rows` samples.
constexpr Index block_count(Index rows) {
  return (rows + kBlockRows - 1) / kBlockRows;
}

/// How many of `rows` samples fall in the given block.
constexpr Index rows_in_block(Index rows, Index block) {
  return std::min(kBlockRows, rows - block * kBlockRows);
}

}  // namespace detail
}  // namespace unnorm
