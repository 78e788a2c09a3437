// The NCE loss of one block, and its gradient: the inner loop of every fit.
#pragma once

#include <memory>

#include "unnorm/core/logistic_loss.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// The class of a point, as the sign that turns its logit G into that of the wrong class.
enum class Side { data = -1, noise = 1 };

/// Evaluates blocks at one set of parameters, on one thread. Once its scratch space has grown to
/// size, it allocates nothing.
template <Real Scalar>
class BlockLoss {
 public:
  /// `shift` is c − ln ν. The model and θ must outlive this object.
  BlockLoss(const AnyModel<Scalar>& model, const Vector<Scalar>& theta, double shift)
      : model_(model), theta_(theta), shift_(static_cast<Scalar>(shift)), gradient_(theta.size()) {}

  /// Σ softplus(∓G) over a block, with G = ln φ + c − ln pₙ − ln ν.
  double loss(const PointSet<Scalar>& set, Index block, Side side) {
    if (block >= std::ssize(set.points)) return loss(redrawn(set, block), 0, side);
    points_ = &set.points[block];
    model_.log_density(theta_, *points_, log_model_, workspace_);
    wrong_logit_ = static_cast<Scalar>(side) * (log_model_ - set.log_noise[block] + shift_);
    if (!set.weights.empty()) return logistic_loss(wrong_logit_, set.weights[block], errors_);
    std::fill(wrong_logit_.begin() + set.rows_in(block), wrong_logit_.end(), -kInfinity<Scalar>);
    const Index next = std::min(block + 1, std::ssize(set.points) - 1);
    const auto fetch_next_block = [points = set.points[next].data(), columns = points_->cols(),
                                   log_noise = set.log_noise[next].data()](Index row) {
      constexpr Index kRowsInCacheLine = 64 / sizeof(Scalar);
      if (row % kRowsInCacheLine != 0) return;
      simd::prefetch(log_noise + row);
      for (Index j = 0; j < columns; ++j) {
        simd::prefetch(points + row * columns + j * kRowsInCacheLine);
      }
    };
    return logistic_loss(wrong_logit_, errors_, fetch_next_block);
  }

  /// The logit of the wrong class at each point of the last block: G for noise, and −G for data.
  const Column<Scalar>& wrong_logit() const { return wrong_logit_; }

  /// ln φ at each point of the last block.
  const Column<Scalar>& log_model() const { return log_model_; }

  /// For each point of the last block, its weight times the probability of the wrong class.
  /// That is ∓∂loss/∂G.
  const Column<Scalar>& errors() const { return errors_; }

  /// Σᵢ weightsᵢ ∇ ln φ(xᵢ) over the last block. The weights must be 0 wherever errors() is.
  const Vector<Scalar>& gradient(const Column<Scalar>& weights) {
    sum_gradients(weights);
    if (!all_finite(gradient_) && replace_absent_points()) sum_gradients(weights);
    return gradient_;
  }

  /// ∇ ln φ at each point of the last block, in a row. It may be NaN where errors() is 0.
  const Block<Scalar>& jacobian() {
    model_.jacobian(theta_, *points_, jacobian_, workspace_);
    if (!all_finite(jacobian_) && replace_absent_points()) {
      model_.jacobian(theta_, *points_, jacobian_, workspace_);
    }
    return jacobian_;
  }

 private:
  const PointSet<Scalar>& redrawn(const PointSet<Scalar>& set, Index block) {
    if (!redrawn_) redrawn_ = std::make_shared<PointSet<Scalar>>(kBlockRows);
    redrawn_->count = set.rows_in(block);
    set.redraw(block, redrawn_->points[0], redrawn_->log_noise[0]);
    return *redrawn_;
  }

  void sum_gradients(const Column<Scalar>& weights) {
    gradient_.setZero();
    model_.add_gradient(theta_, *points_, weights, gradient_, workspace_);
  }

  /// Where ln φ = −∞ its gradient may be NaN, which a weight of 0 does not remove. So that no model
  /// has to guard against that, such points are swapped for one that counts, and evaluated again.
  bool replace_absent_points() {
    Index present = 0;
    if (!(errors_.maxCoeff(&present) > 0)) {
      gradient_.setZero();
      return false;
    }
    replaced_ = *points_;
    points_ = &replaced_;
    for (Index i = 0; i < kBlockRows; ++i) {
      if (errors_[i] == 0) replaced_.row(i) = replaced_.row(present);
    }
    Column<Scalar> unused;
    model_.log_density(theta_, replaced_, unused, workspace_);
    return true;
  }

  Column<Scalar> log_model_;
  Column<Scalar> wrong_logit_;
  Column<Scalar> errors_;
  const AnyModel<Scalar>& model_;
  const Vector<Scalar>& theta_;
  Scalar shift_;
  typename AnyModel<Scalar>::Workspace workspace_;
  const Block<Scalar>* points_ = nullptr;
  Block<Scalar> replaced_;
  Block<Scalar> jacobian_;
  std::shared_ptr<PointSet<Scalar>> redrawn_;
  Vector<Scalar> gradient_;
};

}  // namespace unnorm::detail
