// A model on a sphere, a simplex or positive-definite matrices, as one on free coordinates. It has
// the same parameters and the same Z.
#pragma once

#include <string>
#include <utility>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/noise/chart.hpp"

namespace unnorm::detail {

/// ln φ(x(u)) plus the log-volume of the chart at u.
template <Real S>
class ChartedModel {
 public:
  using Scalar = S;
  struct Workspace {
    Block<S> x;
    Block<S> by_x;
    typename AnyModel<S>::Workspace own;
  };

  ChartedModel(AnyModel<S> model, const Chart& chart) : model_(std::move(model)), chart_(chart) {}

  Index dimension() const { return chart_.dimension(); }
  Index parameter_count() const { return model_.parameter_count(); }
  bool is_linear() const { return model_.is_linear(); }
  bool is_network() const { return model_.is_network(); }
  bool has_input_gradient() const { return model_.has_input_gradient(); }
  std::string parameter_name(Index k) const { return model_.parameter_name(k); }

  Eigen::VectorXd start(const DataView& data, const PartFitter<S>& fit_part) const {
    const auto on_support = [&](const Block<double>& u) {
      Block<double> x;
      Column<double> log_volume;
      chart_.to_support(u, x, log_volume);
      return x;
    };
    return model_.start(
        map_blocks<Eigen::MatrixXd, double>(data, model_.dimension(), 1, on_support), fit_part);
  }

  void log_density(const Vector<S>& theta, const Block<S>& u, Column<S>& out,
                   Workspace& workspace) const {
    Column<S> log_volume;
    chart_.to_support(u, workspace.x, log_volume);
    model_.log_density(theta, workspace.x, out, workspace.own);
    out += log_volume;
  }

  void add_gradient(const Vector<S>& theta, const Block<S>&, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    model_.add_gradient(theta, workspace.x, weights, gradient, workspace.own);
  }

  void input_gradient(const Vector<S>& theta, const Block<S>& u, Column<S>& out, Block<S>& by_u,
                      Workspace& workspace) const {
    Column<S> log_volume;
    chart_.to_support(u, workspace.x, log_volume);
    workspace.by_x.resize(Eigen::NoChange, workspace.x.cols());
    model_.input_gradient(theta, workspace.x, out, workspace.by_x, workspace.own);
    chart_.pull_back(u, workspace.x, workspace.by_x, by_u);
    out += log_volume;
  }

 private:
  AnyModel<S> model_;
  Chart chart_;
};

/// A guarded model in the coordinates of its support's chart, or itself if that has none.
template <Real Scalar>
AnyModel<Scalar> in_free_coordinates(const AnyModel<Scalar>& model) {
  if (!Chart::exists(model.support())) return model;
  const ChartedModel<Scalar> charted(model, Chart(model.support()));
  return guarded<Scalar>(charted, ProductSet(charted.dimension(), Domain::reals()));
}

}  // namespace unnorm::detail
