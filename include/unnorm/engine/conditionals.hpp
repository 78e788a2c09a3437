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

/// Refuses a model whose `conditional` disagrees with its `log_density`, at a quarter of these
/// points, for one of a few variables.
template <Real Scalar>
void check_conditionals(const Check& check, const AnyModel<Scalar>& model,
                        const Eigen::VectorXd& parameters, const Block<double>& points) {
  constexpr Index kVariables = 4;
  if (!has_conditionals(model)) return;
  const Vector<Scalar> theta = parameters.head(model.parameter_count()).template cast<Scalar>();
  const Block<Scalar>& x = points.cast<Scalar>();
  typename AnyModel<Scalar>::Workspace workspace;
  Column<Scalar> before, after;
  model.log_density(theta, x, before, workspace);
  Block<Scalar> changed = x, values(kBlockRows, 2), own(kBlockRows, 2);
  for (Index k = 0; k < kVariables; ++k) {
    const Index j = (2 * k + 1) * x.cols() / (2 * kVariables);
    values.col(0) = x.col(j);
    changed.col(j) = values.col(1) = x.col(j).reverse();
    model.log_density(theta, changed, after, workspace);
    model.conditional(theta, x, j, values, own, workspace);
    changed.col(j) = x.col(j);
    Index moved = 0, wrong = 0;
    for (Index i = 0; i < kBlockRows; ++i) {
      const double change = after[i] - before[i];
      if (values(i, 0) == values(i, 1) || !is_finite(change)) continue;
      const double rounding = 100 * std::numeric_limits<Scalar>::epsilon() * std::abs(before[i]);
      ++moved;
      wrong += std::abs(own(i, 1) - own(i, 0) - change) > 0.02 * (1 + std::abs(change)) + rounding
                   ? 1
                   : 0;
    }
    if (4 * wrong <= moved) continue;
    check.refuse("the model's conditional for variable ", j,
                 " does not change as its log_density does");
  }
}

}  // namespace unnorm::detail
