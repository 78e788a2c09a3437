// One-sided Jacobi rotations. Unlike a reduction to tridiagonal form they find small variances
// beside large ones to full relative accuracy (Demmel and Veselić, 1992).
#pragma once

#include <cmath>

#include "unnorm/core/simd.hpp"

namespace unnorm::detail {

/// (a, b) ← (c·a − from_b·b, from_a·a + c·b) for `count` contiguous entries.
inline void rotate(double* a, double* b, Index count, double c, double from_b, double from_a) {
  const Index in_packets = count - count % simd::kLanes<double>;
  for (Index i = 0; i < in_packets; i += simd::kLanes<double>) {
    const auto first = simd::load(a + i);
    const auto second = simd::load(b + i);
    simd::store(a + i, c * first - from_b * second);
    simd::store(b + i, from_a * first + c * second);
  }
  for (Index i = in_packets; i < count; ++i) {
    const double first = a[i];
    a[i] = c * first - from_b * b[i];
    b[i] = from_a * first + c * b[i];
  }
}

/// Makes columns i and j orthogonal, where the unit of j is `ratio` ≤ 1 times that of i, and
/// updates their squared norms. False if they already were.
UNNORM_LAZY bool orthogonalize_pair(Eigen::MatrixXd& a, Index i, Index j, double ratio,
                                    Eigen::VectorXd& squares) {
  constexpr double kTolerance = 16 * std::numeric_limits<double>::epsilon();  // a dot's rounding
  const double product = a.col(i).dot(a.col(j));
  const double excess = std::abs(product) / kTolerance;
  // Whitening divides by the shorter column, so a small cosine is not enough: go on until the
  // product is negligible beside that column, or is lost in the rounding of its own terms.
  if (excess <= squares[j] * ratio && excess * ratio <= squares[i]) return false;
  if (excess * excess <= squares[i] * squares[j] &&
      excess <= a.col(i).cwiseProduct(a.col(j)).cwiseAbs().sum()) {
    return false;
  }
  const double half_gap = (squares[j] * ratio * ratio - squares[i]) / 2;
  const double radius = std::sqrt(half_gap * half_gap + product * ratio * product * ratio);
  const double scaled_tangent = product / (half_gap + std::copysign(radius, half_gap));
  const double tangent = scaled_tangent * ratio;
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  rotate(&a(0, i), &a(0, j), a.rows(), cosine, cosine * tangent * ratio, cosine * scaled_tangent);
  squares[i] -= tangent * ratio * product;
  squares[j] += scaled_tangent * product;
  return true;
}

/// Rotates the columns of A = a · diag(units), which leaves A Aᵀ as it is, until they are
/// orthogonal. Each is then an eigenvector of A Aᵀ times the root of its eigenvalue. With units of
/// their own, columns may differ in length by more than a square can hold.
UNNORM_LAZY void orthogonalize_columns(Eigen::MatrixXd& a, const Eigen::VectorXd& units) {
  constexpr int kMaxSweeps = 60;  // convergence is quadratic, and takes about ten
  constexpr Index kGroup = 8;     // columns that stay in cache while the others pass by
  Eigen::VectorXd squares(a.cols());
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < kMaxSweeps; ++sweep) {
    rotated = false;
    for (Index j = 0; j < a.cols(); ++j) squares[j] = a.col(j).squaredNorm();
    for (Index first = 0; first < a.cols(); first += kGroup) {
      for (Index j = first + 1; j < a.cols(); ++j) {
        for (Index i = first; i < std::min(j, first + kGroup); ++i) {
          const Index large = units[i] >= units[j] ? i : j;
          const Index lesser = i + j - large;
          rotated |= orthogonalize_pair(a, large, lesser, units[lesser] / units[large], squares);
        }
      }
    }
  }
}

}  // namespace unnorm::detail
