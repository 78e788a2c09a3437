// Coordinates in which Adam can train a model whose parameters have any units and correlations.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/contrast/plain_start.hpp"
#include "unnorm/contrast/windows.hpp"
#include "unnorm/linalg/orthogonal_basis.hpp"

namespace unnorm::detail {

/// A linear map from coordinates z, in which the loss has a curvature of about 1, to a change of
/// the parameters. Directions without any effect are left out, or Adam would follow their rounding.
class TrainingBasis {
 public:
  /// From rows F with FᵀF near the Hessian, whose relative rounding error is `resolution`.
  UNNORM_LAZY TrainingBasis(const Eigen::MatrixXd& rows, double resolution) : count_(rows.cols()) {
    if (count_ > kMaxWindowed) {
      units_ = rows.colwise().norm().unaryExpr([](double norm) { return norm > 0 ? 1 / norm : 1; });
      size_ = count_;
      return;
    }
    const bool whole = count_ <= kFewParameters + 1;
    for (const Window& window : whole ? std::vector<Window>{{0, count_}} : windows(count_)) {
      const auto own = rows.middleCols(window.first, window.size);
      OrthogonalBasis basis(own, Mask::Constant(window.size, true), resolution);
      for (const Index k : basis.flat) {
        // A parameter that has no effect at all so far may get one, like a place of amplitude 0.
        if (!own.col(basis.coordinates[k]).isZero(0)) basis.directions.col(k).setZero();
      }
      parts_.push_back({window, size_, (whole ? 1 : std::sqrt(0.5)) * basis.directions});
      size_ += window.size;
    }
  }

  /// For a network's weights, which need no change of units, followed by c. That has to keep up
  /// with all of them together.
  explicit TrainingBasis(Index count)
      : count_(count), size_(count), units_(Eigen::VectorXd::Ones(count)) {
    units_[count - 1] = std::max(1.0, std::sqrt(static_cast<double>(count)) / 3);
  }

  /// The length of z.
  Index size() const { return size_; }

  /// Sets `point` to the parameters that lie z away from `origin`.
  UNNORM_LAZY void move(const Eigen::VectorXd& origin, const Eigen::VectorXd& z,
                        Eigen::VectorXd& point) const {
    if (parts_.empty()) {
      point = origin + units_.cwiseProduct(z);
      return;
    }
    Eigen::VectorXd change = Eigen::VectorXd::Zero(count_);
    for (const auto& [at, offset, directions] : parts_) {
      change.segment(at.first, at.size) += directions * z.segment(offset, at.size);
    }
    point = origin + change;
  }

  /// Turns the gradient for the parameters into that for z.
  UNNORM_LAZY void pull_back(Eigen::VectorXd& gradient) const {
    if (parts_.empty()) {
      gradient.array() *= units_.array();
      return;
    }
    Eigen::VectorXd own(size_);
    for (const auto& [at, offset, directions] : parts_) {
      for (Index k = 0; k < at.size; ++k) {
        own[offset + k] = directions.col(k).dot(gradient.segment(at.first, at.size));
      }
    }
    gradient = std::move(own);
  }

 private:
  struct Part {
    Window window;
    Index offset;
    Eigen::MatrixXd directions;
  };

  Index count_;
  Index size_ = 0;
  std::vector<Part> parts_;
  Eigen::VectorXd units_;  // in place of parts, for very many parameters
};

}  // namespace unnorm::detail
