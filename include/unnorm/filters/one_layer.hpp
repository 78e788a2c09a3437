// A product of experts, each of which sees one linear filter.
#pragma once

#include <numbers>

#include "unnorm/filters/bank.hpp"
#include "unnorm/filters/spline.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {

/// What a OneLayerModel applies to each filter's output.
enum class Nonlinearity {
  learned,  ///< An even function, straight between 12 knots, which all filters share.
  laplace,  ///< −√2 |u|.
};

/// Options of OneLayerModel.
struct OneLayerOptions {
  /// The number of filters, which may exceed the dimension. 0 means as many as variables.
  Index filters = 0;
  /// The function f.
  Nonlinearity nonlinearity = Nonlinearity::learned;
  /// Selects the starting filters.
  std::uint64_t seed = 0;
};

/// ln φ = Σₖ f(wₖ · x). With more filters than variables, or on a sphere, Z has no closed form.
/// θ holds the filters row by row, then the slopes of f if it is learned.
template <Real S = float>
class OneLayerModel {
 public:
  using Scalar = S;

  /// Scratch space for one thread.
  struct Workspace {
    Block<S> outputs;
    Block<S> errors;
  };

  /// A model of this many variables.
  explicit OneLayerModel(Index dimension, const OneLayerOptions& options = {})
      : bank_(check(), dimension, options.filters == 0 ? dimension : options.filters),
        learned_(options.nonlinearity == Nonlinearity::learned),
        seed_(options.seed) {}

  /// The number of variables.
  Index dimension() const { return bank_.dimension(); }
  /// The number of weights and slopes.
  Index parameter_count() const { return bank_.parameter_count() + slope_count(); }
  /// Tells `train_nce` that many θ fit equally well, and that θ has a scale of about 1, as it has
  /// for data from a Sphering.
  bool is_network() const { return true; }

  /// `start_from` random filters.
  Eigen::VectorXd start(const DataView& data) const {
    return start_from(bank_.random(check(), data, seed_));
  }

  /// Parameters with these filters, and the Laplace nonlinearity.
  Eigen::VectorXd start_from(const Eigen::MatrixXd& filters) const {
    return bank_.parameters(check(), filters, parameter_count(), -std::numbers::sqrt2);
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    multiply(x, bank_.in(theta), workspace.outputs);
    detail::Spline<S>(slopes(theta).data()).sum(workspace.outputs, out);
  }

  /// Adds Σ w ∇ ln φ.
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    Slopes<S> slope_gradient = Slopes<S>::Zero();
    detail::Spline<S>(slopes(theta).data())
        .backpropagate(workspace.outputs, weights, workspace.errors, slope_gradient.data());
    if (learned_) gradient.template tail<detail::kSplinePieces>() += slope_gradient;
    add_inner_products(workspace.errors, x, bank_.in(gradient));
  }

  /// The filters, a row each.
  Eigen::MatrixXd filters(const Eigen::VectorXd& parameters) const {
    check().size("parameters", parameters.size(), parameter_count());
    return bank_.in(parameters);
  }

  /// f at each of these outputs of a filter.
  Eigen::VectorXd nonlinearity(const Eigen::VectorXd& parameters, const Eigen::VectorXd& u) const {
    check().size("parameters", parameters.size(), parameter_count());
    check().finite("u", u);
    return detail::spline_values(slopes(parameters), u);
  }

 private:
  template <class>
  friend struct detail::Fields;

  template <class T>
  using Slopes = Eigen::Matrix<T, detail::kSplinePieces, 1>;

  static detail::Check check() { return detail::Check("OneLayerModel"); }

  Index slope_count() const { return learned_ ? detail::kSplinePieces : 0; }

  template <class T>
  Slopes<T> slopes(const Vector<T>& theta) const {
    if (learned_) return theta.template tail<detail::kSplinePieces>();
    return Slopes<T>::Constant(-std::numbers::sqrt2_v<T>);
  }

  detail::FilterBank bank_;
  bool learned_;
  std::uint64_t seed_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, OneLayerModel)

}  // namespace unnorm
