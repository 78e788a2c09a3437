// The inner loop of every fit. For one block of terms it evaluates the model at their points,
// applies the loss, and sends the slopes back through the model.
#pragma once

#include <algorithm>
#include <optional>

#include "unnorm/engine/batch.hpp"
#include "unnorm/engine/loss.hpp"
#include "unnorm/engine/site_terms.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// The scratch space of one thread, which is allocated once. The members of a term are its points:
/// member 0 is the only one, or in a paired batch the row, and members 1 to K are its noise.
/// A block of a local batch has terms for a run of variables, which `advance` goes through.
template <Real Scalar>
class Kernel {
 public:
  /// Computes the log-ratios of a block of terms. The arguments must last until the next call.
  void load(const AnyModel<Scalar>& model, const Vector<Scalar>& theta, Scalar constant,
            const Batch<Scalar>& batch, Index block) {
    model_ = &model;
    theta_ = &theta;
    careful_ = false;
    terms_.is_data = block < batch.data_blocks();
    if (const double ratio = batch.noise_ratio();
        ratio != std::exchange(terms_.noise_ratio, ratio)) {
      terms_.log_noise_ratio = std::log(ratio);
    }
    const PointSet<Scalar>& set = terms_.is_data ? *batch.data : *batch.noise;
    const Index b = terms_.is_data ? block / batch.runs : block - batch.data_blocks();
    const Column<Scalar>& log_noise = read(set, b);
    alternatives_ = batch.alternatives.get();
    if (batch.local()) {
      block_ = b;
      next_variable_ = model.dimension() * (block % batch.runs) / batch.runs;
      end_of_run_ = model.dimension() * (block % batch.runs + 1) / batch.runs;
      gradient_.setZero(theta.size());
      advance();
      return;
    }
    z_.resize(Eigen::NoChange, 1 + batch.per_row);
    model.log_density(theta, *first_, values_, workspaces_[0]);
    z_.col(0) = values_ - log_noise + constant;
    if (!batch.paired()) return;
    noise_ = &batch.noise->points[b * batch.per_row];
    other_ = *first_;
    for (Index k = 1; k < members(); ++k) {
      evaluate_noise(k);
      z_.col(k) = values_ - batch.noise->log_noise[b * batch.per_row + k - 1] + constant;
    }
  }

  /// Loads the terms of the next variable, if the batch is local and the run has one more.
  bool advance() {
    if (alternatives_ == nullptr || next_variable_ == end_of_run_) return false;
    site_.load(*model_, *theta_, *alternatives_, block_, *first_, next_variable_++, z_);
    return true;
  }

  /// The terms of that variable.
  SiteTerms<Scalar>& site() { return site_; }

  Index members() const { return z_.cols(); }
  const Terms<Scalar>& terms() const { return terms_; }
  /// The points of member 0.
  const Block<Scalar>& points() const { return *first_; }

  /// z, with a column for each member, until `apply` is called.
  const Block<Scalar>& log_ratios() const { return z_; }
  /// The weighted sum of the terms' losses.
  double apply(const Loss<Scalar>& loss) { return loss(terms_, z_); }
  /// Its derivatives by z, after `apply`.
  const Block<Scalar>& slopes() const { return z_; }

  /// The gradient of that sum by θ, after `apply`. In a local batch it is called once for each
  /// variable, and gives the sum over the run so far.
  const Vector<Scalar>& gradient() {
    if (alternatives_ != nullptr) {
      site_.add_gradient(z_, gradient_);
    } else {
      set_gradient(z_);
    }
    return gradient_;
  }

  /// Adds Σ weights ∇ ln φ over all members, after `apply`. Weights are 0 where the slopes are.
  void add_gradients(const Block<Scalar>& weights, Vector<Scalar>& sum) {
    if (alternatives_ != nullptr) return site_.add_gradient(weights, sum);
    set_gradient(weights);
    sum += gradient_;
  }

  /// ln φ of each member at another θ, up to a term that is the same for all members of a row.
  void evaluate(const Vector<Scalar>& theta, Block<Scalar>& out) {
    if (alternatives_ != nullptr) return site_.evaluate(theta, out);
    out.resize(Eigen::NoChange, members());
    for (Index k = 0; k < members(); ++k) {
      if (k > 0) other_.rightCols(noise_[k - 1].cols()) = noise_[k - 1];
      model_->log_density(theta, k == 0 ? *first_ : other_, values_, workspaces_[1]);
      out.col(k) = values_;
    }
  }

  /// ∇ ln φ of member k of each term, in a row, after `apply`. It is 0 where the slope is.
  const Block<Scalar>& jacobian(Index k) {
    differentiate([&] {
      jacobian_.setZero(kBlockRows, theta_->size());
      if (select(k)) model_->jacobian(*theta_, *selected_, jacobian_, *workspace_);
      const auto if_present = [](auto g, auto slope) { return slope != 0 ? g : decltype(g){}; };
      for (Index j = 0; j < jacobian_.cols(); ++j) {
        simd::transform(&jacobian_(0, j), if_present, &jacobian_(0, j), &z_(0, k));
      }
      return all_finite(jacobian_);
    });
    return jacobian_;
  }

  /// Where ln φ = −∞ its gradient may be NaN, which a weight of 0 does not remove. So that no model
  /// has to guard against that, derivatives are taken by calling attempt(), which says whether they
  /// are finite. If not, it is called again, with each point of slope 0 replaced by one that
  /// counts.
  template <class Attempt>
  void differentiate(const Attempt& attempt) {
    if (!attempt() && !std::exchange(careful_, true)) attempt();
  }

  /// Makes member k the one that `add_gradient` acts on. Returns false if it has nothing to add.
  bool select(Index k) {
    selected_ = k == 0 ? first_ : &other_;
    workspace_ = &workspaces_[k == 0 ? 0 : 1];
    if (k == 0 && !careful_) return true;
    const auto slopes = z_.col(k);
    const auto present =
        std::find_if(slopes.begin(), slopes.end(), [](Scalar s) { return s != 0; });
    if (present == slopes.end()) return false;
    // Evaluating a noise point again costs less than keeping K workspaces out of cache.
    if (k > 0) evaluate_noise(k);
    if (!careful_) return true;
    replaced_ = *selected_;
    for (Index i = 0; i < kBlockRows; ++i) {
      if (slopes[i] == 0) replaced_.row(i) = replaced_.row(present - slopes.begin());
    }
    selected_ = &replaced_;
    model_->log_density(*theta_, replaced_, values_, *workspace_);
    return true;
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ over the selected member. The weights must be 0 where the slopes are.
  void add_gradient(const Column<Scalar>& weights, Vector<Scalar>& sum) {
    model_->add_gradient(*theta_, *selected_, weights, sum, *workspace_);
  }

 private:
  /// Sets `first_` and `terms_` for block b of a set, and returns its log-densities.
  const Column<Scalar>& read(const PointSet<Scalar>& set, Index b) {
    const bool unit_weights = set.weights.empty() && set.rows_in(b) == kBlockRows;
    if (!set.weights.empty()) {
      terms_.weights = set.weights[b];
    } else if (!unit_weights || !terms_.unit_weights) {
      terms_.weights.setOnes();
      std::fill(terms_.weights.begin() + set.rows_in(b), terms_.weights.end(), Scalar(0));
    }
    terms_.unit_weights = unit_weights;
    const Index next = std::min(b + 1, std::ssize(set.points) - 1);
    terms_.next_points = set.points[next].data();
    terms_.next_log_noise = set.log_noise[next].data();
    terms_.columns = set.points[next].cols();
    const bool stored = b < std::ssize(set.points);
    if (!stored) set.redraw(b, redrawn_, redrawn_log_noise_);
    first_ = stored ? &set.points[b] : &redrawn_;
    return stored ? set.log_noise[b] : redrawn_log_noise_;
  }

  void set_gradient(const Block<Scalar>& weights) {
    differentiate([&] {
      gradient_.setZero(theta_->size());
      for (Index k = 0; k < members(); ++k) {
        if (select(k)) add_gradient(weights.col(k), gradient_);
      }
      return all_finite(gradient_);
    });
  }

  void evaluate_noise(Index k) {
    other_.rightCols(noise_[k - 1].cols()) = noise_[k - 1];
    model_->log_density(*theta_, other_, values_, workspaces_[1]);
  }

  Terms<Scalar> terms_{Column<Scalar>::Ones()};
  Column<Scalar> values_;
  Column<Scalar> redrawn_log_noise_;
  const AnyModel<Scalar>* model_ = nullptr;
  const Vector<Scalar>* theta_ = nullptr;
  const Block<Scalar>* first_ = nullptr;  // member 0
  const Block<Scalar>* noise_ = nullptr;  // the last columns of members 1 to K
  const Block<Scalar>* selected_ = nullptr;
  Block<Scalar> other_;  // one of members 1 to K, with all its columns
  Block<Scalar> redrawn_;
  Block<Scalar> replaced_;
  Block<Scalar> z_;
  Block<Scalar> jacobian_;
  Vector<Scalar> gradient_;
  typename AnyModel<Scalar>::Workspace workspaces_[2];  // for member 0, and for the others
  typename AnyModel<Scalar>::Workspace* workspace_ = nullptr;
  const Alternatives* alternatives_ = nullptr;  // these five are for a local batch
  SiteTerms<Scalar> site_;
  Index block_ = 0;
  Index next_variable_ = 0;
  Index end_of_run_ = 0;
  bool careful_ = false;
};

}  // namespace unnorm::detail
