// ln φ as a function of one variable, for any model.
#pragma once

#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// Whether a model computes the terms of one variable for less than all of ln φ.
template <Real Scalar>
bool has_conditionals(const AnyModel<Scalar>& model) {
  return model.sweep_cost() < static_cast<double>(model.dimension());
}

/// The scratch space of one thread. A model without conditionals is evaluated whole at each value.
template <Real Scalar>
class Conditionals {
 public:
  /// As `conditional` of a Model, but it resizes `out`.
  void evaluate(const AnyModel<Scalar>& model, const Vector<Scalar>& theta, const Block<Scalar>& x,
                Index j, const Block<Scalar>& values, Block<Scalar>& out) {
    out.resize(Eigen::NoChange, values.cols());
    if (has_conditionals(model)) return model.conditional(theta, x, j, values, out, workspace_);
    Column<Scalar> whole;
    changed_ = x;
    for (Index k = 0; k < values.cols(); ++k) {
      changed_.col(j) = values.col(k);
      model.log_density(theta, changed_, whole, workspace_);
      out.col(k) = whole;
    }
  }

  /// As `add_conditional_gradient` of a Model.
  void add_gradient(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
                    const Block<Scalar>& x, Index j, const Block<Scalar>& values,
                    const Block<Scalar>& weights, Vector<Scalar>& gradient) {
    if (has_conditionals(model)) {
      return model.add_conditional_gradient(theta, x, j, values, weights, gradient, workspace_);
    }
    Column<Scalar> whole;
    changed_ = x;
    for (Index k = 0; k < values.cols(); ++k) {
      changed_.col(j) = values.col(k);
      model.log_density(theta, changed_, whole, workspace_);
      model.add_gradient(theta, changed_, weights.col(k), gradient, workspace_);
    }
  }

 private:
  Block<Scalar> changed_;
  typename AnyModel<Scalar>::Workspace workspace_;
};

}  // namespace unnorm::detail
