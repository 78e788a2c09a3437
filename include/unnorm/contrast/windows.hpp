// Curvature for models with too many parameters for a dense matrix. Those that act together, such
// as the weights of one class, tend to be neighbours in θ, so it is kept within runs of neighbours.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/nce/curvature.hpp"

namespace unnorm::detail {

/// A run of parameters.
struct Window {
  Index first;
  Index size;
};

/// The length of a window, and the most parameters that get more than a diagonal.
inline constexpr Index kWindowSize = 128;
inline constexpr Index kMaxWindowed = 1 << 14;

/// Windows that overlap by half, so that every parameter is in two.
inline std::vector<Window> windows(Index count) {
  std::vector<Window> all;
  for (Index middle = 0; middle - kWindowSize / 2 < count; middle += kWindowSize / 2) {
    const Index first = std::max<Index>(0, middle - kWindowSize / 2);
    all.push_back({first, std::min(count, middle + kWindowSize / 2) - first});
  }
  return all;
}

/// How many sketches of the gradient show the curvature of so many parameters well enough.
UNNORM_LAZY Index sketch_count(Index count) {
  if (count <= kAlwaysDense) return dense_sketches(count);
  return count <= kMaxWindowed ? 6 * kWindowSize : 16;
}

/// What is left of a column of the sketch beside the others counts if it exceeds this share. A
/// paired loss often has redundant parameters, whose rounding must stay below it.
template <Real Scalar>
inline constexpr double kPairedResolution = std::same_as<Scalar, float> ? 5e-6 : 1e-12;

/// Whether two near neighbours among the columns are all but parallel, as those for the weight of a
/// far-off feature and for its intercept are.
template <Real Scalar>
bool has_parallel_columns(Eigen::MatrixXd rows) {
  constexpr double kGap = std::same_as<Scalar, float> ? 1e-3 : 1e-9;  // 100 or more dampings
  constexpr Index kReach = 64;
  for (Index j = 0; j < rows.cols(); ++j) {
    rows.col(j).stableNormalize();
    for (Index i = std::max<Index>(0, j - kReach); i < j; ++i) {
      if (std::abs(rows.col(i).dot(rows.col(j))) > 1 - kGap) return true;
    }
  }
  return false;
}

/// The inverse of FᵀF + diag(l2) within one window.
template <Real Scalar>
Preconditioner window_inverse(const Eigen::MatrixXd& rows, const Eigen::VectorXd& l2, Window at,
                              bool is_linear) {
  constexpr bool kFloat = std::same_as<Scalar, float>;
  Eigen::MatrixXd own = Eigen::MatrixXd::Zero(rows.rows() + at.size, at.size);
  own.topRows(rows.rows()) = rows.middleCols(at.first, at.size);
  own.bottomRows(at.size).diagonal() = l2.segment(at.first, at.size).cwiseSqrt();
  if (is_linear && has_parallel_columns<Scalar>(own)) {
    return OrthogonalPreconditioner(std::move(own), kPairedResolution<Scalar>);
  }
  return GramPreconditioner(std::move(own), kFloat ? 1e-5 : 1e-12);
}

/// The same for all parameters: one window if they are few, or else the mean of each one's two.
template <Real Scalar>
Preconditioner windowed_inverse(const Eigen::MatrixXd& rows, const Eigen::VectorXd& l2,
                                bool is_linear) {
  if (rows.cols() <= kAlwaysDense) {
    return window_inverse<Scalar>(rows, l2, {0, rows.cols()}, is_linear);
  }
  std::vector<std::pair<Window, Preconditioner>> parts;
  for (const Window& at : windows(rows.cols())) {
    parts.emplace_back(at, window_inverse<Scalar>(rows, l2, at, is_linear));
  }
  return [all = std::move(parts)](const Eigen::VectorXd& gradient, const Mask& free) {
    Eigen::VectorXd step = Eigen::VectorXd::Zero(gradient.size());
    for (const auto& [at, inverse] : all) {
      step.segment(at.first, at.size) +=
          0.5 * inverse(gradient.segment(at.first, at.size), free.segment(at.first, at.size));
    }
    return step;
  };
}

}  // namespace unnorm::detail
