// Any model behind one type, so that each estimator is compiled once for each scalar type, however
// many models a program has. The price is one virtual call for a block of 256 samples.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {
namespace detail {

/// The T in `workspace`, which is made anew if that holds anything else.
template <class T>
T& held(std::any& workspace) {
  T* own = std::any_cast<T>(&workspace);
  return own != nullptr ? *own : workspace.emplace<T>();
}

}  // namespace detail

template <Real S>
class AnyModel;

template <Real S>
class AnyNoise;

/// Fits a part of a model to some rows against this noise, and returns its θ followed by c. The
/// estimator lends one to a model whose start needs it, such as a mixture.
template <Real S>
using PartFitter = std::function<Eigen::VectorXd(const AnyModel<S>& part, const DataView& rows,
                                                 const AnyNoise<S>& noise)>;

/// Holds any Model of this scalar type, and is itself a Model with every optional member.
template <Real S>
class AnyModel {
 public:
  using Scalar = S;
  using Workspace = std::any;
  /// A term of a sum: exp(log_factor) times a model's φ at these parameters.
  struct Summand;
  using Summands = std::vector<Summand>;

  /// Keeps a copy of the model.
  template <class M>
  requires(!std::same_as<M, AnyModel> && Model<M> && std::same_as<typename M::Scalar, S>)
      AnyModel(M model)
      : model_(hold(std::move(model))) {}

  /// The model that is held, if it is an M; otherwise null.
  template <class M>
  const M* target() const {
    const std::any address = model_->address();
    const auto* found = std::any_cast<const M*>(&address);
    return found != nullptr ? *found : nullptr;
  }

  /// The number of variables.
  Index dimension() const { return model_->dimension(); }
  /// The number of parameters.
  Index parameter_count() const { return model_->parameter_count(); }
  /// The model's own start, or an empty vector if it has none.
  Eigen::VectorXd start(const DataView& data, const PartFitter<S>& fit_part = {}) const {
    return model_->start(data, fit_part);
  }
  /// The declared support, if any.
  Support support() const { return model_->support(); }
  /// Whether the model says that ln φ = a(x) + θ · b(x).
  bool is_linear() const { return model_->is_linear(); }
  /// Whether the model says that its parameters all have a scale of 1, and that many θ fit as well.
  bool is_network() const { return model_->is_network(); }
  /// Whether the model is linear, with features that cost more to compute than to read from memory.
  bool has_costly_features() const { return model_->has_costly_features(); }

  /// The model's name for parameter k, or else "θ[k]".
  std::string parameter_name(Index k) const { return model_->parameter_name(k); }
  /// The deviation of the model's own prior on each parameter, or ∞ if it has none.
  double prior_scale() const { return model_->prior_scale(); }
  /// What `conditional` costs for one value of each variable in turn, in evaluations of ln φ. It is
  /// the number of variables if the model has no `conditional`, or none that saves anything.
  double sweep_cost() const { return model_->sweep_cost(); }
  /// Whether the model has an `input_gradient`.
  bool has_input_gradient() const { return model_->has_input_gradient(); }

  /// Models of the same θ whose peaks may lie in modes of this one, if it names any.
  std::vector<AnyModel> guides() const { return model_->guides(); }
  /// If the model says that φ is a sum, its terms.
  Summands summands(const Eigen::VectorXd& parameters) const {
    return model_->summands(parameters);
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    model_->log_density(theta, x, out, workspace);
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    model_->add_gradient(theta, x, weights, gradient, workspace);
  }

  /// ∇ ln φ of each sample in a row, after `log_density`. For a model without a `jacobian` of its
  /// own, this costs one `add_gradient` for each sample.
  void jacobian(const Vector<S>& theta, const Block<S>& x, Block<S>& out,
                Workspace& workspace) const {
    out.resize(Eigen::NoChange, theta.size());
    if (model_->jacobian(theta, x, out, workspace)) return;
    Column<S> weights = Column<S>::Zero();
    Vector<S> gradient(theta.size());
    for (Index i = 0; i < kBlockRows; ++i) {
      gradient.setZero();
      weights[i] = 1;
      add_gradient(theta, x, weights, gradient, workspace);
      weights[i] = 0;
      out.row(i) = gradient.transpose();
    }
  }

  /// ln φ at other values of variable j, if `sweep_cost` is below the number of variables.
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace& workspace) const {
    model_->conditional(theta, x, j, values, out, workspace);
  }

  /// Adds the weighted gradients of `conditional`, on the same condition.
  void add_conditional_gradient(const Vector<S>& theta, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace& workspace) const {
    model_->add_conditional_gradient(theta, x, j, values, weights, gradient, workspace);
  }

  /// ln φ and its gradient by x, if `has_input_gradient`.
  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      Workspace& workspace) const {
    model_->input_gradient(theta, x, out, by_x, workspace);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::any address() const = 0;
    virtual Index dimension() const = 0;
    virtual Index parameter_count() const = 0;
    virtual Eigen::VectorXd start(const DataView&, const PartFitter<S>&) const = 0;
    virtual Support support() const = 0;
    virtual bool is_linear() const = 0;
    virtual bool is_network() const = 0;
    virtual bool has_costly_features() const = 0;
    virtual std::string parameter_name(Index) const = 0;
    virtual double prior_scale() const = 0;
    virtual double sweep_cost() const = 0;
    virtual bool has_input_gradient() const = 0;
    virtual std::vector<AnyModel> guides() const = 0;
    virtual Summands summands(const Eigen::VectorXd&) const = 0;
    virtual void conditional(const Vector<S>&, const Block<S>&, Index, const Block<S>&, Block<S>&,
                             Workspace&) const = 0;
    virtual void add_conditional_gradient(const Vector<S>&, const Block<S>&, Index, const Block<S>&,
                                          const Block<S>&, Vector<S>&, Workspace&) const = 0;
    virtual void input_gradient(const Vector<S>&, const Block<S>&, Column<S>&, Block<S>&,
                                Workspace&) const = 0;
    virtual void log_density(const Vector<S>&, const Block<S>&, Column<S>&, Workspace&) const = 0;
    virtual void add_gradient(const Vector<S>&, const Block<S>&, const Column<S>&, Vector<S>&,
                              Workspace&) const = 0;
    virtual bool jacobian(const Vector<S>&, const Block<S>&, Block<S>&, Workspace&) const = 0;
  };

  template <class M>
  struct Holder final : Interface {
    static constexpr bool kHasConditionals = detail::HasConditionals<M> || requires {
      requires detail::HasConditionals<M, typename M::Workspace>;
    };
    static constexpr bool kHasInputGradient = detail::HasInputGradient<M> || requires {
      requires detail::HasInputGradient<M, typename M::Workspace>;
    };

    M model;
    explicit Holder(M held) : model(std::move(held)) {}

    std::any address() const override { return &model; }
    Index dimension() const override { return model.dimension(); }
    Index parameter_count() const override { return model.parameter_count(); }

    Eigen::VectorXd start([[maybe_unused]] const DataView& data,
                          [[maybe_unused]] const PartFitter<S>& fit_part) const override {
      if constexpr (requires { model.start(data, fit_part); }) return model.start(data, fit_part);
      if constexpr (requires { model.start(data); }) return model.start(data);
      return {};
    }

    Support support() const override {
      if constexpr (requires { model.support(); }) return model.support();
      return {};
    }

    bool is_linear() const override {
      if constexpr (requires { model.is_linear(); }) return model.is_linear();
      return false;
    }
    bool is_network() const override {
      if constexpr (requires { model.is_network(); }) return model.is_network();
      return false;
    }
    bool has_costly_features() const override {
      if constexpr (requires { model.has_costly_features(); }) return model.has_costly_features();
      return false;
    }

    std::string parameter_name(Index k) const override {
      if constexpr (requires { model.parameter_name(k); }) return model.parameter_name(k);
      return detail::text("θ[", k, "]");
    }
    double prior_scale() const override {
      if constexpr (requires { model.prior_scale(); }) return model.prior_scale();
      return kInfinity<>;
    }
    double sweep_cost() const override {
      if constexpr (requires { model.sweep_cost(); }) return model.sweep_cost();
      // A term of two variables is visited twice in a sweep.
      return static_cast<double>(kHasConditionals ? std::min<Index>(2, dimension()) : dimension());
    }
    bool has_input_gradient() const override {
      if constexpr (requires { model.has_input_gradient(); }) return model.has_input_gradient();
      return kHasInputGradient;
    }
    std::vector<AnyModel> guides() const override {
      if constexpr (requires { model.guides(); }) return model.guides();
      return {};
    }
    Summands summands([[maybe_unused]] const Eigen::VectorXd& parameters) const override {
      if constexpr (requires { model.summands(parameters); }) return model.summands(parameters);
      return {};
    }

    void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                     Block<S>& out, Workspace& workspace) const override {
      with(workspace, [&]([[maybe_unused]] auto&... own) {
        if constexpr (kHasConditionals) model.conditional(theta, x, j, values, out, own...);
      });
    }

    void add_conditional_gradient(const Vector<S>& theta, const Block<S>& x, Index j,
                                  const Block<S>& values, const Block<S>& weights,
                                  Vector<S>& gradient, Workspace& workspace) const override {
      with(workspace, [&]([[maybe_unused]] auto&... own) {
        if constexpr (kHasConditionals) {
          model.add_conditional_gradient(theta, x, j, values, weights, gradient, own...);
        }
      });
    }

    void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                        Workspace& workspace) const override {
      with(workspace, [&]([[maybe_unused]] auto&... own) {
        if constexpr (kHasInputGradient) model.input_gradient(theta, x, out, by_x, own...);
      });
    }

    void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                     Workspace& workspace) const override {
      with(workspace, [&](auto&... own) { model.log_density(theta, x, out, own...); });
    }

    void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                      Vector<S>& gradient, Workspace& workspace) const override {
      with(workspace,
           [&](auto&... own) { model.add_gradient(theta, x, weights, gradient, own...); });
    }

    bool jacobian([[maybe_unused]] const Vector<S>& theta, [[maybe_unused]] const Block<S>& x,
                  [[maybe_unused]] Block<S>& out, Workspace& workspace) const override {
      if constexpr (requires {
                      model.jacobian(theta, x, out, std::declval<typename M::Workspace&>());
                    }) {
        with(workspace, [&](auto& own) { model.jacobian(theta, x, out, own); });
        return true;
      } else if constexpr (requires { model.jacobian(theta, x, out); }) {
        model.jacobian(theta, x, out);
        return true;
      }
      return false;
    }

    /// Passes the model's own workspace to `call`, or nothing if it has none.
    template <class Call>
    static void with([[maybe_unused]] Workspace& workspace, const Call& call) {
      if constexpr (requires { requires std::same_as<typename M::Workspace, Workspace>; }) {
        call(workspace);
      } else if constexpr (requires { typename M::Workspace; }) {
        call(detail::held<typename M::Workspace>(workspace));
      } else {
        call();
      }
    }
  };

  /// Defined outside the class, so that `extern template` can leave a Holder to unnorm::compiled.
  template <class M>
  static std::shared_ptr<const Interface> hold(M model);

  std::shared_ptr<const Interface> model_;
};

template <Real S>
struct AnyModel<S>::Summand {
  AnyModel model;
  Eigen::VectorXd parameters;
  double log_factor = 0;
};

template <Real S>
template <class M>
auto AnyModel<S>::hold(M model) -> std::shared_ptr<const Interface> {
  return std::make_shared<Holder<M>>(std::move(model));
}

template <Model M>
AnyModel(M) -> AnyModel<typename M::Scalar>;

/// ln φ(x; θ) for each row of X, without a normaliser.
template <Model M>
Vector<typename M::Scalar> log_density(const M& model, const Eigen::VectorXd& parameters,
                                       const DataView& X, int threads = 0) {
  using Scalar = typename M::Scalar;
  const detail::Check check("log_density");
  check.size("parameters", parameters.size(), model.parameter_count());
  check.finite("parameters", parameters);
  check.data_with_columns("X", X, model.dimension(), threads);
  const AnyModel<Scalar> any_model(model);
  const Vector<Scalar>& theta = parameters.cast<Scalar>();
  return detail::map_blocks<Vector<Scalar>, Scalar>(
      X, 1, threads, [&, workspace = std::any()](const Block<Scalar>& x) mutable {
        Column<Scalar> values;
        any_model.log_density(theta, x, values, workspace);
        return values;
      });
}

}  // namespace unnorm
