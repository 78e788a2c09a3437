// A growing subspace for the leading eigenvectors of a symmetric matrix that is known only by its
// products: block Lanczos with thick restarts, written as Davidson's method so that vectors which
// have converged cost nothing more.
#pragma once

#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/orthogonalize.hpp"
#include "unnorm/linalg/symmetric_eigen.hpp"

namespace unnorm::detail {

/// The best estimates of eigenpairs of C that a subspace holds.
struct RitzPairs {
  Eigen::VectorXd values{};     ///< All of them, largest first.
  Eigen::MatrixXd vectors{};    ///< The leading ones.
  Eigen::MatrixXd residuals{};  ///< Cv − λv for each of those.
};

class KrylovSpace {
 public:
  /// For a matrix of `size` rows, and up to `width` new directions in each step.
  KrylovSpace(Index size, Index width, int threads)
      : width_(width),
        threads_(threads),
        basis_(size, std::min(size, kMaxBlocks * width)),
        images_(size, basis_.cols()) {}

  /// An orthonormal basis of what the directions add to the subspace.
  UNNORM_LAZY Eigen::MatrixXd new_part(Eigen::MatrixXd directions) const {
    // A second pass restores orthogonality, and drops directions that were only rounding error.
    for (const double least_kept : {1e-13, 0.5}) {
      const Eigen::VectorXd lengths = directions.colwise().norm();
      if (used_ > 0 && directions.cols() > 0) {
        directions -= product(basis(), inner_products(basis(), directions, threads_), threads_);
      }
      Index kept = 0;
      for (Index j = 0; j < directions.cols() && used_ + kept < basis_.cols(); ++j) {
        auto column = directions.col(j);
        orthogonalize(column, directions.leftCols(kept));
        const double length = column.norm();
        if (length > least_kept * lengths[j]) directions.col(kept++) = column / length;
      }
      directions.conservativeResize(Eigen::NoChange, kept);
    }
    return directions;
  }

  /// Takes in a result of `new_part` with its product by C, and returns `width` leading pairs.
  UNNORM_LAZY RitzPairs extend(const Eigen::MatrixXd& directions, const Eigen::MatrixXd& images) {
    const Index added = directions.cols();
    basis_.middleCols(used_, added) = directions;
    images_.middleCols(used_, added) = images;
    used_ += added;
    projected_.conservativeResizeLike(Eigen::MatrixXd::Zero(used_, used_));
    projected_.bottomRows(added) = inner_products(images, basis(), threads_);

    const SymmetricEigen solver(projected_, threads_);
    const bool full = used_ + width_ > basis_.cols() && basis_.cols() < basis_.rows();
    const Index leading = std::min(width_, used_);
    const Eigen::MatrixXd mix = solver.vectors(full ? kKeptBlocks * width_ : leading);
    const Eigen::MatrixXd vectors = product(basis(), mix, threads_);
    const Eigen::MatrixXd mixed_images = product(images_.leftCols(used_), mix, threads_);
    if (full) restart(solver.values(), vectors, mixed_images);
    RitzPairs pairs{solver.values(), vectors.leftCols(leading), mixed_images.leftCols(leading)};
    pairs.residuals -= pairs.vectors * pairs.values.head(leading).asDiagonal();
    return pairs;
  }

 private:
  static constexpr Index kMaxBlocks = 8;   // bounds memory, and the cost of the projected problem
  static constexpr Index kKeptBlocks = 3;  // at a restart, which leaves room for five steps

  DataView basis() const { return basis_.leftCols(used_); }

  /// Shrinks the subspace to these Ritz vectors.
  void restart(const Eigen::VectorXd& values, const Eigen::MatrixXd& vectors,
               const Eigen::MatrixXd& images) {
    used_ = vectors.cols();
    basis_.leftCols(used_) = vectors;
    images_.leftCols(used_) = images;
    projected_.setZero(used_, used_);
    projected_.diagonal() = values.head(used_);
  }

  Index width_;
  int threads_;
  Index used_ = 0;
  Eigen::MatrixXd basis_;      // Q, orthonormal
  Eigen::MatrixXd images_;     // C Q
  Eigen::MatrixXd projected_;  // the lower triangle of Qᵀ C Q
};

}  // namespace unnorm::detail
