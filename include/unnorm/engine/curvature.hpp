// The curvature that gives L-BFGS its first guess and Adam its coordinates, for any number of
// parameters. It is a sketch of the Hessian, factored within windows of neighbouring parameters:
// those that act together, such as the weights of one class, tend to be neighbours in θ. One window
// holds all parameters where that is affordable, and for very many only the diagonal is kept.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/engine/sketch.hpp"
#include "unnorm/linalg/orthogonal_basis.hpp"
#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

/// The most parameters that get one window at all: its matrix then takes 200 MB.
inline constexpr Index kMostDense = 5001;
/// The length of a window among several, and the most parameters that get those: their sketch then
/// takes 100 MB.
inline constexpr Index kWindowSize = 128;
inline constexpr Index kMostWindowed = 1 << 14;
/// Up to this many parameters Gram–Schmidt, which is not blocked, takes no longer than the sketch.
inline constexpr Index kMostOrthogonal = 201;

/// The time of a sketch for one window and of its products, in evaluations of one block of a linear
/// model.
inline Index dense_cost(Index size) {
  return sums_for(size) * (2000 + size) / 4000;
}

/// Whether two near neighbours among the columns are all but parallel, as those for the weight of a
/// far-off feature and for its intercept are.
template <Real Scalar>
bool has_parallel_columns(Eigen::MatrixXd rows) {
  constexpr double kGap = std::same_as<Scalar, float> ? 1e-3 : 1e-9;  // 100 or more dampings
  for (Index j = 0; j < rows.cols(); ++j) {
    const double largest = rows.col(j).cwiseAbs().maxCoeff();
    rows.col(j) /= largest * (rows.col(j) / largest).norm();
    for (Index i = std::max<Index>(0, j - kWindowSize / 2); i < j; ++i) {
      if (std::abs(rows.col(i).dot(rows.col(j))) > 1 - kGap) return true;
    }
  }
  return false;
}

/// How much of the curvature is kept.
enum class Detail { diagonal, windows, dense };

/// The curvature of a contrast at one point.
template <Real Scalar>
class Curvature {
 public:
  Curvature(const Contrast<Scalar>& contrast, const Eigen::VectorXd& x, Detail detail,
            std::uint64_t seed)
      : resolution_(sketch_resolution(contrast)),
        is_linear_(contrast.model.is_linear()),
        is_paired_(contrast.batch.paired()),
        threads_(contrast.threads) {
    const Index size = x.size();
    const bool dense = detail == Detail::dense;
    const bool windowed = detail == Detail::windows && size <= kMostWindowed;
    if (dense) windows_.push_back({0, size});
    // Windows overlap by half, so that every parameter is in two.
    constexpr Index kHalf = kWindowSize / 2;
    for (Index middle = 0; windowed && middle - kHalf < size; middle += kHalf) {
      const Index first = std::max<Index>(0, middle - kHalf);
      windows_.push_back({first, std::min(size, middle + kHalf) - first});
    }
    const Index sums =
        windows_.empty() ? sums_for_diagonal(size) : sums_for(dense ? size : kWindowSize);
    rows_ = sketch(contrast, x, sums, seed);
  }

  /// The inverse of the curvature plus diag(l2), for L-BFGS.
  Preconditioner inverse(const Eigen::VectorXd& l2) const {
    if (windows_.empty()) return inverse_diagonal(l2);
    if (windows_.size() == 1) return inverse(windows_[0], l2);
    std::vector<std::pair<Window, Preconditioner>> parts;
    for (const Window& at : windows_) parts.emplace_back(at, inverse(at, l2));
    return [all = std::move(parts)](const Eigen::VectorXd& gradient, const Mask& free) {
      Eigen::VectorXd step = Eigen::VectorXd::Zero(gradient.size());
      for (const auto& [at, own] : all) {
        step.segment(at.first, at.size) +=
            0.5 * own(gradient.segment(at.first, at.size), free.segment(at.first, at.size));
      }
      return step;
    };
  }

  /// Directions along which the curvature is about 1, as the columns of a matrix for each window,
  /// with its first parameter. Those without any effect are 0, or Adam would follow their rounding.
  /// There are no matrices if only the diagonal is kept.
  std::vector<std::pair<Index, Eigen::MatrixXd>> directions() const {
    std::vector<std::pair<Index, Eigen::MatrixXd>> parts;
    for (const Window& at : windows_) {
      const Eigen::MatrixXd own = rows_.middleCols(at.first, at.size);
      OrthogonalBasis basis(own, Mask::Constant(at.size, true), 100 * kGradientResolution<Scalar>);
      for (const Index k : basis.flat) {
        // A parameter that has no effect at all so far may get one, like a place of amplitude 0.
        if (!own.col(basis.coordinates[k]).isZero(0)) basis.directions.col(k).setZero();
      }
      parts.emplace_back(at.first, (windows_.size() == 1 ? 1 : std::sqrt(0.5)) * basis.directions);
    }
    return parts;
  }

  /// The change of each parameter alone that has a curvature of about 1.
  Eigen::VectorXd units() const { return GramPreconditioner(rows_).inverse_norms(); }

 private:
  struct Window {
    Index first;
    Index size;
  };

  /// The logarithms of the sketched entries have a variance of 2 / sums from noise alone. They are
  /// shrunk towards their mean by that share of their whole variance, as by James and Stein.
  Preconditioner inverse_diagonal(const Eigen::VectorXd& l2) const {
    Eigen::VectorXd logs(l2.size());
    double count = 0, sum = 0, squares = 0;
    for (Index j = 0; j < l2.size(); ++j) {
      const double largest = std::max(rows_.col(j).cwiseAbs().maxCoeff(), std::sqrt(l2[j]));
      logs[j] = 2 * std::log(largest) +
                std::log((rows_.col(j) / largest).squaredNorm() + l2[j] / largest / largest);
      if (!is_finite(logs[j])) continue;
      count += 1;
      sum += logs[j];
      squares += logs[j] * logs[j];
    }
    const double mean = sum / count;
    const double noise = 2 / static_cast<double>(rows_.rows());
    const double kept = 1 - noise / std::max(noise, squares / count - mean * mean);
    for (double& entry : logs)
      entry = is_finite(entry) ? std::exp(-(mean + kept * (entry - mean)) / 2) : 1;
    return [units = logs](const Eigen::VectorXd& gradient, const Mask&) -> Eigen::VectorXd {
      return gradient.cwiseProduct(units).cwiseProduct(units);
    };
  }

  Preconditioner inverse(Window at, const Eigen::VectorXd& l2) const {
    // Redundant parameters leave directions that hold only rounding error, which must stay small.
    constexpr double kDamping = std::same_as<Scalar, float> ? 1e-5 : 1e-12;
    const Index added = l2.isZero(0) ? 0 : at.size;  // the penalty takes a row for each parameter
    Eigen::MatrixXd own = Eigen::MatrixXd::Zero(rows_.rows() + added, at.size);
    for (Index j = 0; j < at.size; ++j) {
      std::copy_n(&rows_(0, at.first + j), rows_.rows(), &own(0, j));
      if (added > 0) own(rows_.rows() + j, j) = std::sqrt(l2[at.first + j]);
    }
    // A linear model's curvature holds far and wide, so even its weakest directions can be trusted.
    // Those that the damping would hide need Gram–Schmidt. Where that is slow, or where redundant
    // parameters are usual, as with a paired loss, only pairs of columns are looked at.
    const auto has_weak_direction = [&] {
      if (is_paired_ || rows_.cols() > kMostOrthogonal) return has_parallel_columns<Scalar>(own);
      return !OrthogonalBasis(own, Mask::Constant(at.size, true), 10 * std::sqrt(kDamping))
                  .flat.empty();
    };
    if (is_linear_ && at.size <= kAlwaysDense && has_weak_direction()) {
      return OrthogonalPreconditioner(std::move(own), resolution_);
    }
    return GramPreconditioner(std::move(own), kDamping, threads_);
  }

  double resolution_;
  bool is_linear_;
  bool is_paired_;
  int threads_;
  std::vector<Window> windows_;
  Eigen::MatrixXd rows_;
};

}  // namespace unnorm::detail
