// A model as a mixture needs it: zero outside its own support, with a gradient that is not NaN
// there.
#pragma once

#include <utility>

#include "unnorm/core/support.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

template <Real S>
class Component {
 public:
  using Scalar = S;
  struct Workspace {
    typename AnyModel<S>::Workspace own;
    Block<S> replaced;  ///< x, if samples with ln φ = −∞ had to be replaced; otherwise empty.
    bool absent = false;  ///< ln φ is −∞ throughout.
  };

  /// The model as a part of a mixture on `whole`.
  Component(AnyModel<S> model, const Support& whole)
      : model_(std::move(model)),
        masked_(!support_includes(model_.support(), whole)),
        support_(masked_ ? model_.support() : whole) {}

  Index dimension() const { return model_.dimension(); }
  Index parameter_count() const { return model_.parameter_count(); }
  Support support() const { return support_; }
  bool is_linear() const { return model_.is_linear(); }
  Eigen::VectorXd start(const DataView& data, const PartFitter<S>& fit_part) const {
    return model_.start(data, fit_part);
  }

  /// A sample where ln φ = −∞ may still count, through another component. This one's gradient may
  /// be NaN there, so the model is evaluated again with a sample of finite ln φ in its place.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    model_.log_density(theta, x, out, workspace.own);
    if (masked_) mask_outside(support_, x, out);
    const auto present = std::find_if(out.begin(), out.end(), is_finite<S>);
    workspace.absent = present == out.end();
    workspace.replaced.resize(Eigen::NoChange, workspace.absent || all_finite(out) ? 0 : x.cols());
    if (workspace.replaced.size() == 0) return;
    for (Index i = 0; i < kBlockRows; ++i) {
      workspace.replaced.row(i) = x.row(is_finite(out[i]) ? i : present - out.begin());
    }
    Column<S> unused;
    model_.log_density(theta, workspace.replaced, unused, workspace.own);
  }

  /// The weights must be 0 where ln φ = −∞.
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    if (workspace.absent) return;
    model_.add_gradient(theta, seen(x, workspace), weights, gradient, workspace.own);
  }

  void jacobian(const Vector<S>& theta, const Block<S>& x, Block<S>& out,
                Workspace& workspace) const {
    out.setZero(kBlockRows, parameter_count());
    if (!workspace.absent) model_.jacobian(theta, seen(x, workspace), out, workspace.own);
  }

 private:
  static const Block<S>& seen(const Block<S>& x, const Workspace& workspace) {
    return workspace.replaced.size() > 0 ? workspace.replaced : x;
  }

  AnyModel<S> model_;
  bool masked_;  // the estimator already keeps to the mixture's own support
  Support support_;
};

}  // namespace unnorm::detail
