// A model as a fit sees it: with the support that was settled on, and 0 where it is undefined.
#pragma once

#include <string>
#include <utility>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// Turns a ln φ of NaN or +∞ into −∞. A noise point there then counts for nothing, as at x < 0 for
/// a ln x, and a data point makes the loss infinite, so that the line search backs off.
template <Real S>
class GuardedModel {
 public:
  using Scalar = S;
  using Workspace = typename AnyModel<S>::Workspace;

  GuardedModel(AnyModel<S> model, Support support)
      : model_(std::move(model)), support_(std::move(support)) {}

  Index dimension() const { return model_.dimension(); }
  Index parameter_count() const { return model_.parameter_count(); }
  Support support() const { return support_; }
  Eigen::VectorXd start(const DataView& data, const PartFitter<S>& fit_part) const {
    return model_.start(data, fit_part);
  }
  bool is_linear() const { return model_.is_linear(); }
  bool is_network() const { return model_.is_network(); }
  bool has_costly_features() const { return model_.has_costly_features(); }
  std::string parameter_name(Index k) const { return model_.parameter_name(k); }
  double prior_scale() const { return model_.prior_scale(); }
  double sweep_cost() const { return model_.sweep_cost(); }
  bool has_input_gradient() const { return model_.has_input_gradient(); }
  auto guides() const { return model_.guides(); }
  auto summands(const Eigen::VectorXd& parameters) const { return model_.summands(parameters); }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    model_.log_density(theta, x, out, workspace);
    guard(out);
  }

  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace& workspace) const {
    model_.conditional(theta, x, j, values, out, workspace);
    guard(out);
  }

  void add_conditional_gradient(const Vector<S>& theta, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace& workspace) const {
    model_.add_conditional_gradient(theta, x, j, values, weights, gradient, workspace);
  }

  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      Workspace& workspace) const {
    model_.input_gradient(theta, x, out, by_x, workspace);
    guard(out);
  }

  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    model_.add_gradient(theta, x, weights, gradient, workspace);
  }

  void jacobian(const Vector<S>& theta, const Block<S>& x, Block<S>& out,
                Workspace& workspace) const {
    model_.jacobian(theta, x, out, workspace);
  }

 private:
  template <class Values>
  static void guard(Values& values) {
    if (all_finite(values)) return;
    for (Index i = 0; i < values.size(); ++i) {
      if (!is_finite(values(i))) values(i) = -kInfinity<S>;
    }
  }

  AnyModel<S> model_;
  Support support_;
};

/// The model as a fit sees it, on this support.
template <Real Scalar>
AnyModel<Scalar> guarded(const AnyModel<Scalar>& model, Support support) {
  return GuardedModel<Scalar>(model, std::move(support));
}

/// ln φ at any points, and −∞ outside the model's declared support, where it is not called.
template <Real Scalar>
class Probe {
 public:
  Probe(AnyModel<Scalar> model, const Eigen::VectorXd& parameters)
      : model_(std::move(model)),
        support_(model_.support()),
        theta_(parameters.head(model_.parameter_count()).template cast<Scalar>()) {}

  Column<double> operator()(const Block<double>& points) {
    points_ = points.cast<Scalar>();
    Column<Scalar> outside = Column<Scalar>::Zero();
    mask_outside(support_, points_, outside, Scalar(1));
    Index inside = 0;
    if (outside.minCoeff(&inside) > 0) return Column<double>::Constant(-kInfinity<>);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (outside[i] > 0) points_.row(i) = points_.row(inside);
    }
    Column<Scalar> values;
    model_.log_density(theta_, points_, values, workspace_);
    Column<double> result;
    for (Index i = 0; i < kBlockRows; ++i) result[i] = outside[i] > 0 ? -kInfinity<> : values[i];
    return result;
  }

 private:
  AnyModel<Scalar> model_;
  Support support_;
  Vector<Scalar> theta_;
  Block<Scalar> points_;
  typename AnyModel<Scalar>::Workspace workspace_;
};

/// ln φ − ln Z of each row of X, for a guarded model.
template <Real Scalar>
Vector<Scalar> fitted_log_density(const Check& check, const AnyModel<Scalar>& model,
                                  const Eigen::VectorXd& parameters, double log_partition,
                                  const DataView& X, int threads) {
  check.data_with_columns("X", X, model.dimension(), threads);
  return map_blocks<Vector<Scalar>, double>(
      X, 1, threads, [=, probe = Probe<Scalar>(model, parameters)](const Block<double>& x) mutable {
        return Column<double>(probe(x) - log_partition);
      });
}

}  // namespace unnorm::detail
