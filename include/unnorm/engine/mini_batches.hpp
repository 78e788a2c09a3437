// Adam on a stream of batches, in coordinates in which every direction needs the same rate.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/engine/curvature.hpp"
#include "unnorm/optimize/adam.hpp"

namespace unnorm::detail {

/// A linear map from coordinates u to a change of θ and c.
class TrainingBasis {
 public:
  /// For any model: the loss has a curvature of about 1 in each coordinate, and u = 0 is `start`.
  template <Real Scalar>
  TrainingBasis(const Curvature<Scalar>& curvature, Eigen::VectorXd start)
      : origin_(std::move(start)), parts_(curvature.directions()) {
    if (parts_.empty()) units_ = curvature.units();
    Index size = units_.size();
    for (const auto& part : parts_) size += part.second.cols();
    start_ = Eigen::VectorXd::Zero(size);
  }

  /// For a network: u is the weights themselves, since weight decay draws it to 0. Adam moves each
  /// of P weights at the same rate, which together shift ln φ about √P / 3 times as fast as c
  /// would.
  UNNORM_LAZY explicit TrainingBasis(const Eigen::VectorXd& start)
      : origin_(Eigen::VectorXd::Zero(start.size())),
        units_(Eigen::VectorXd::Ones(start.size())),
        start_(start) {
    const Index last = start.size() - 1;
    units_[last] = std::max(1.0, std::sqrt(static_cast<double>(start.size())) / 3);
    std::swap(origin_[last], start_[last]);
  }

  /// u at the start.
  const Eigen::VectorXd& start() const { return start_; }

  /// Sets x to θ and c at u.
  UNNORM_LAZY void move(const Eigen::VectorXd& u, Eigen::VectorXd& x) const {
    if (parts_.empty()) {
      x = origin_ + units_.cwiseProduct(u);
      return;
    }
    x.setZero(origin_.size());
    for (Index k = 0; const auto& [first, directions] : parts_) {
      for (const auto column : directions.colwise())
        x.segment(first, column.size()) += u[k++] * column;
    }
    x += origin_;
  }

  /// Sets `by_u` to the gradient by u, given that by θ and c.
  UNNORM_LAZY void pull_back(const Eigen::VectorXd& by_x, Eigen::VectorXd& by_u) const {
    if (parts_.empty()) by_u = by_x.cwiseProduct(units_);
    for (Index k = 0; const auto& [first, directions] : parts_) {
      for (const auto column : directions.colwise())
        by_u[k++] = column.dot(by_x.segment(first, column.size()));
    }
  }

 private:
  Eigen::VectorXd origin_;
  std::vector<std::pair<Index, Eigen::MatrixXd>> parts_;
  Eigen::VectorXd units_;  // in place of parts
  Eigen::VectorXd start_;
};

/// Makes the next batch, with noise drawn from this seed. One without data ends the training.
template <Real Scalar>
using NextBatch = std::function<Batch<Scalar>(std::uint64_t seed)>;

/// Minimises the loss of `held_out`'s model over fresh batches, until it stops falling on the
/// held-out one. Without `has_constant`, c keeps its value.
template <Real Scalar>
Minimum descend_in_batches(const Contrast<Scalar>& held_out, const NextBatch<Scalar>& next,
                           const TrainingBasis& basis, bool has_constant,
                           const AdamOptions& options, std::uint64_t seed) {
  Random seeds(seed, "batch noise");
  typename Contrast<Scalar>::Kernels kernels(held_out.threads);
  Contrast<Scalar> step = held_out;
  Eigen::VectorXd x;
  const auto on_batch = [&](const Eigen::VectorXd& u,
                            Eigen::VectorXd& gradient) -> std::optional<double> {
    step.batch = next(seeds.bits());
    if (!step.batch.data) return {};
    basis.move(u, x);
    Evaluation found = step.evaluate(x, true, &kernels);
    if (!has_constant) found.gradient[x.size() - 1] = 0;
    basis.pull_back(found.gradient, gradient);
    return found.loss;
  };
  const auto on_held_out = [&](const Eigen::VectorXd& u) {
    basis.move(u, x);
    return held_out.evaluate(x, false, &kernels).loss;
  };
  Minimum found = minimize_in_batches(on_batch, on_held_out, basis.start(), options);
  basis.move(found.x, x);
  return {x, found.summary};
}

}  // namespace unnorm::detail
