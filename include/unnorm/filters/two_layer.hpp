// The two-layer model of natural images of Gutmann and Hyvärinen (2012).
#pragma once

#include "unnorm/filters/bank.hpp"
#include "unnorm/filters/spline.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {

/// Options of TwoLayerModel.
struct TwoLayerOptions {
  /// The number of filters, which may exceed the dimension. 0 means as many as variables.
  Index filters = 0;
  /// The number of units in the second layer. 0 means as many as filters.
  Index pools = 0;
  /// Selects the starting weights.
  std::uint64_t seed = 0;
};

/// ln φ = Σₘ f(ln(1 + yₘ)), where yₘ = Σₖ Qₘₖ (wₖ · x)² pools squared filter outputs, and f is
/// learned as in OneLayerModel. θ holds the filters row by row, then the square roots of Q row by
/// row, which keeps Q ≥ 0 without bounds, then the slopes of f.
template <Real S = float>
class TwoLayerModel {
 public:
  using Scalar = S;

  /// Scratch space for one thread.
  struct Workspace {
    RowMajorMatrix<S> pooling;           ///< Q.
    RowMajorMatrix<S> pooling_gradient;  ///< For Q, not for its roots.
    Block<S> outputs;                    ///< w · x.
    Block<S> squares;                    ///< (w · x)².
    Block<S> pooled;                     ///< y.
    Block<S> logs;                       ///< ln(1 + y).
    Block<S> pool_errors;                ///< The derivatives for y.
    Block<S> filter_errors;              ///< The derivatives for w · x.
  };

  /// A model of this many variables.
  explicit TwoLayerModel(Index dimension, const TwoLayerOptions& options = {})
      : bank_(check(), dimension, options.filters == 0 ? dimension : options.filters),
        pools_(options.pools == 0 ? bank_.filters() : options.pools),
        seed_(options.seed) {
    check().between("pools", pools_, 1, detail::FilterBank::kMaxSize);
  }

  /// The number of variables.
  Index dimension() const { return bank_.dimension(); }
  /// The number of weights and slopes.
  Index parameter_count() const { return first_slope() + detail::kSplinePieces; }
  /// Tells `train_nce` that many θ fit equally well, and that θ has a scale of about 1, as it has
  /// for data from a Sphering.
  bool is_network() const { return true; }

  /// `start_from` random filters.
  Eigen::VectorXd start(const DataView& data) const {
    return start_from(bank_.random(check(), data, seed_));
  }

  /// Parameters with these filters, such as those of a one-layer fit. Each filter has a weight of 1
  /// in one pool, and a small one in the others.
  Eigen::VectorXd start_from(const Eigen::MatrixXd& filters) const {
    Eigen::VectorXd theta = bank_.parameters(check(), filters, parameter_count(), -1);
    Eigen::MatrixXd weak(pools_, bank_.filters());
    Random(seed_, "pools").fill_uniform(weak);
    roots_in(theta) = weak / std::sqrt(static_cast<double>(bank_.filters()));
    for (Index i = 0; i < std::max(pools_, bank_.filters()); ++i) {
      roots_in(theta)(i % pools_, i % bank_.filters()) = 1;
    }
    return theta;
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    multiply(x, bank_.in(theta), workspace.outputs);
    workspace.squares = workspace.outputs.cwiseAbs2();
    // The small addend keeps the products of a vanishing weight from becoming subnormal, and slow.
    workspace.pooling = roots_in(theta).array().square() + S(1e-12);
    multiply(workspace.squares, workspace.pooling, workspace.pooled);
    workspace.logs.resize(Eigen::NoChange, pools_);
    for (Index m = 0; m < pools_; ++m) {
      simd::transform(
          &workspace.logs(0, m), [](auto y) { return simd::log(y + 1); }, &workspace.pooled(0, m));
    }
    detail::Spline<S>(&theta[first_slope()]).sum(workspace.logs, out);
  }

  /// Adds Σ w ∇ ln φ, by backpropagation.
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    detail::Spline<S>(&theta[first_slope()])
        .backpropagate(workspace.logs, weights, workspace.pool_errors, &gradient[first_slope()]);
    workspace.pool_errors.array() /= workspace.pooled.array() + 1;
    workspace.pooling_gradient.setZero(pools_, bank_.filters());
    add_inner_products(workspace.pool_errors, workspace.squares, workspace.pooling_gradient);
    roots_in(gradient) += 2 * roots_in(theta).cwiseProduct(workspace.pooling_gradient);

    multiply(workspace.pool_errors, workspace.pooling.transpose(), workspace.filter_errors);
    workspace.filter_errors.array() *= 2 * workspace.outputs.array();
    add_inner_products(workspace.filter_errors, x, bank_.in(gradient));
  }

  /// The filters, a row each.
  Eigen::MatrixXd filters(const Eigen::VectorXd& parameters) const {
    return bank_.in(checked(parameters));
  }

  /// Q, with a row for each pool and a column for each filter.
  Eigen::MatrixXd pooling(const Eigen::VectorXd& parameters) const {
    return roots_in(checked(parameters)).cwiseAbs2();
  }

  /// f at each of these values of ln(1 + y).
  Eigen::VectorXd nonlinearity(const Eigen::VectorXd& parameters, const Eigen::VectorXd& u) const {
    check().finite("u", u);
    return detail::spline_values(checked(parameters).tail(detail::kSplinePieces), u);
  }

 private:
  template <class>
  friend struct detail::Fields;

  static detail::Check check() { return detail::Check("TwoLayerModel"); }

  const Eigen::VectorXd& checked(const Eigen::VectorXd& parameters) const {
    check().size("parameters", parameters.size(), parameter_count());
    return parameters;
  }

  Index first_slope() const { return bank_.parameter_count() + pools_ * bank_.filters(); }

  template <class T>
  Eigen::Map<const RowMajorMatrix<T>> roots_in(const Vector<T>& theta) const {
    return {&theta[bank_.parameter_count()], pools_, bank_.filters()};
  }
  template <class T>
  Eigen::Map<RowMajorMatrix<T>> roots_in(Vector<T>& theta) const {
    return {&theta[bank_.parameter_count()], pools_, bank_.filters()};
  }

  detail::FilterBank bank_;
  Index pools_;
  std::uint64_t seed_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, TwoLayerModel)

}  // namespace unnorm
