// A mixture of unnormalised models (Matsuda, Uehara and Hyvärinen, 2021).
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/declarations.hpp"
#include "unnorm/model/mixture_component.hpp"

namespace unnorm {

/// ln φ = ln Σₖ exp(ln φₖ(x; θₖ) + cₖ). Each cₖ holds both a weight and a normaliser, and c₀ = 0,
/// since the estimator has a constant of its own. The parameters are θ₀, θ₁, …, then c₁, c₂, ….
template <Real S = double>
class MixtureModel {
 public:
  using Scalar = S;
  /// The most components that a mixture may have.
  static constexpr Index kMaxComponents = 10'000;

  /// Scratch space for one thread.
  struct Workspace {
    std::vector<typename AnyModel<S>::Workspace> own;
    std::vector<Vector<S>> thetas;
    Block<S> shares;  ///< The probability of each component, for each sample of the last block.
    Vector<S> gradient;
  };

  /// Of any models of the same dimension. A component is 0 outside the support that it declares.
  explicit MixtureModel(std::vector<AnyModel<S>> components) : given_(std::move(components)) {
    const detail::Check check("MixtureModel");
    check.between("the number of components", component_count(), 1, kMaxComponents);
    Support widest = given_[0].support();
    for (const AnyModel<S>& model : given_) {
      check.that(model.dimension() == dimension(), "the dimension of a component",
                 model.dimension(), "that of the first, ", dimension());
      offsets_.push_back(offsets_.back() + model.parameter_count());
      if (detail::support_includes(model.support(), widest)) widest = model.support();
    }
    const auto inside = [&](const auto& model) {
      return detail::support_includes(widest, model.support());
    };
    declare(std::all_of(given_.begin(), given_.end(), inside) ? widest : Support{});
  }

  /// Of `count` copies of one model.
  MixtureModel(const AnyModel<S>& model, Index count) : MixtureModel(copies(model, count)) {
    alike_ = true;
  }

  /// A copy whose Z is taken over this set, not over the widest of the components' supports.
  [[nodiscard]] MixtureModel with_support(const Support& support) const {
    MixtureModel copy = *this;
    copy.declare(detail::checked_support(support, dimension()));
    return copy;
  }

  /// The number of variables.
  Index dimension() const { return given_[0].dimension(); }
  /// The number of components.
  Index component_count() const { return std::ssize(given_); }
  /// The number of parameters.
  Index parameter_count() const { return offsets_.back() + component_count() - 1; }
  /// The set over which Z is taken.
  Support support() const { return support_; }

  /// A component's number with its own name for the parameter, as in "1: K(0, 0)", or "c(1)".
  std::string parameter_name(Index position) const {
    const Index k = std::ranges::upper_bound(offsets_, position) - offsets_.begin() - 1;
    if (k == component_count()) return detail::text("c(", position - offsets_.back() + 1, ")");
    return detail::text(k, ": ", given_[k].parameter_name(position - offsets_[k]));
  }

  /// θₖ, from a fit's parameters.
  Eigen::VectorXd component_parameters(const Eigen::VectorXd& parameters, Index k) const {
    const detail::Check check("component_parameters");
    check.size("parameters", parameters.size(), parameter_count());
    check.between("k", k, 0, component_count() - 1);
    return parameters.segment(offsets_[k], given_[k].parameter_count());
  }

  /// Each φₖ with its θₖ and cₖ, so that a sampler misses no component, however narrow.
  typename AnyModel<S>::Summands summands(const Eigen::VectorXd& parameters) const {
    typename AnyModel<S>::Summands terms;
    for (Index k = 0; k < component_count(); ++k) {
      terms.push_back({components_[k], component_parameters(parameters, k),
                       k > 0 ? parameters[constant_of(k)] : 0});
    }
    return terms;
  }

  /// The probability of each component, a column each, for each row of X: a soft clustering. Over
  /// the fitted data, the columns' means are the mixing weights.
  Matrix<S> responsibilities(const Eigen::VectorXd& parameters, const DataView& X) const {
    const detail::Check check("responsibilities");
    check.size("parameters", parameters.size(), parameter_count());
    check.finite("parameters", parameters);
    check.data_with_columns("X", X, dimension());
    const Vector<S>& theta = parameters.cast<S>();
    Workspace workspace;
    const auto shares = [&](const Block<S>& x) -> const Block<S>& {
      Column<S> unused;
      log_density(theta, x, unused, workspace);
      return workspace.shares;
    };
    return detail::map_blocks<Matrix<S>, S>(X, component_count(), 1, shares);
  }

  /// Each component fitted to a cluster of its own. Without `fit_part` there is no start.
  Eigen::VectorXd start(const DataView& data, const PartFitter<S>& fit_part) const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    workspace.own.resize(given_.size());
    workspace.thetas.resize(given_.size());
    workspace.shares.resize(Eigen::NoChange, component_count());
    for (Index k = 0; k < component_count(); ++k) {
      workspace.thetas[k] = theta.segment(offsets_[k], offsets_[k + 1] - offsets_[k]);
      components_[k].log_density(workspace.thetas[k], x, out, workspace.own[k]);
      workspace.shares.col(k) = out + (k > 0 ? theta[constant_of(k)] : 0);
    }
    softmax(workspace.shares, out);
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    for (Index k = 0; k < component_count(); ++k) {
      const Column<S> shared = weights * workspace.shares.col(k).array();
      workspace.gradient.setZero(workspace.thetas[k].size());
      components_[k].add_gradient(workspace.thetas[k], x, shared, workspace.gradient,
                                  workspace.own[k]);
      gradient.segment(offsets_[k], workspace.gradient.size()) += workspace.gradient;
      if (k > 0) gradient[constant_of(k)] += shared.sum();
    }
  }

  /// ∇ ln φ of each sample in a row, after `log_density`.
  void jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out, Workspace& workspace) const {
    out.resize(Eigen::NoChange, parameter_count());
    Block<S> rows;
    for (Index k = 0; k < component_count(); ++k) {
      components_[k].jacobian(workspace.thetas[k], x, rows, workspace.own[k]);
      out.middleCols(offsets_[k], rows.cols()) =
          rows.array().colwise() * workspace.shares.col(k).array();
      if (k > 0) out.col(constant_of(k)) = workspace.shares.col(k);
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  static std::vector<AnyModel<S>> copies(const AnyModel<S>& model, Index count) {
    detail::Check("MixtureModel").between("count", count, 1, kMaxComponents);
    return std::vector<AnyModel<S>>(count, model);
  }

  void declare(Support support) {
    support_ = std::move(support);
    components_.clear();
    for (const AnyModel<S>& model : given_)
      components_.emplace_back(detail::Component<S>(model, support_));
  }

  Index constant_of(Index k) const { return offsets_.back() + k - 1; }

  std::vector<AnyModel<S>> given_;
  std::vector<AnyModel<S>> components_;  // the same, each kept to its support
  std::vector<Index> offsets_{0};        // where each θₖ begins, and where the last ends
  Support support_;
  bool alike_ = false;
};

template <Model M>
MixtureModel(M, Index) -> MixtureModel<typename M::Scalar>;

UNNORM_HELD_IN_LIBRARY(AnyModel, MixtureModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/mixture_impl.hpp"
#endif
