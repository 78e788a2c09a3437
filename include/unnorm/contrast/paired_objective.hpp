// A paired loss on one fixed batch, in the shape that the solver of fit_nce takes.
#pragma once

#include <utility>

#include "unnorm/contrast/paired_contrast.hpp"

namespace unnorm::detail {

/// The counterpart of NceObjective. The contrast must outlive it.
template <Real Scalar>
class PairedObjective {
 public:
  using Evaluation = typename NceObjective<Scalar>::Evaluation;

  PairedObjective(PairedContrast<Scalar>& contrast, Batch<Scalar> batch)
      : contrast_(&contrast), batch_(std::move(batch)) {}

  double operator()(const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) const {
    return (*contrast_)(batch_, parameters, &gradient);
  }

  Evaluation evaluate(const Eigen::VectorXd& parameters) const {
    Evaluation result;
    result.loss = (*this)(parameters, result.gradient);
    return result;
  }

  double loss(const Eigen::VectorXd& parameters) const {
    return (*contrast_)(batch_, parameters, nullptr);
  }

  Eigen::MatrixXd sketch(const Eigen::VectorXd& parameters, std::uint64_t seed,
                         Index wanted = 0) const {
    return contrast_->sketch(batch_, parameters, seed, wanted);
  }

  Index size() const { return model().parameter_count() + 1; }
  const AnyModel<Scalar>& model() const { return contrast_->model(); }
  int threads() const { return contrast_->threads(); }
  const Batch<Scalar>& batch() const { return batch_; }
  const PointSet<Scalar>& points(Side side) const {
    return side == Side::data ? batch_.data : batch_.noise;
  }

 private:
  PairedContrast<Scalar>* contrast_;
  Batch<Scalar> batch_;
};

template <Real Scalar>
Eigen::MatrixXd sketch_gradients(const PairedObjective<Scalar>& objective,
                                 const Eigen::VectorXd& parameters, std::uint64_t seed,
                                 Index wanted = 0) {
  return objective.sketch(parameters, seed, wanted);
}

template <Real Scalar>
Preconditioner sketch_curvature(const PairedObjective<Scalar>& objective,
                                const Eigen::VectorXd& parameters, std::uint64_t seed,
                                const Eigen::VectorXd& l2, Index sketches = 0) {
  if (objective.size() > kMaxWindowed || sketches > 0) {
    return sketch_curvature<Scalar, PairedObjective>(objective, parameters, seed, l2, sketches);
  }
  return windowed_inverse<Scalar>(objective.sketch(parameters, seed), l2,
                                  objective.model().is_linear());
}

}  // namespace unnorm::detail
