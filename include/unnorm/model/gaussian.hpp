// The Gaussian in its natural parameters, whole or truncated, on any graph.
#pragma once

#include <string>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/declarations.hpp"
#include "unnorm/model/pairwise.hpp"

namespace unnorm {

/// Options of `GaussianModel`.
struct GaussianModelOptions {
  /// Where the precision matrix may be non-zero, besides its diagonal. By default, everywhere.
  Graph edges{};
  /// Without linear terms, the mean before truncation is fixed at the origin.
  bool linear_terms = true;
  /// The point that x is measured from; empty means 0.
  Eigen::VectorXd origin{};
};

/// ln φ = ηᵀu − ½ uᵀKu, with u = x − origin. The parameters are η, if there are linear terms, then
/// the upper triangle of the precision K row by row, without the entries that the graph fixes at 0.
template <Real S = double>
class GaussianModel {
 public:
  using Scalar = S;
  /// How many standard deviations from the origin the data's mean may lie. The condition number
  /// of the fit grows as the fourth power of that, and is here a tenth of 1 / ε or less.
  static constexpr double kMaxDeviations = std::same_as<S, double> ? 3000 : 30;

  /// Scratch space for one thread.
  struct Workspace : detail::Pairwise<S>::Workspace {
    Block<S> shifted;
  };

  /// In this many variables.
  explicit GaussianModel(Index dimension, const GaussianModelOptions& options = {})
      : terms_(dimension, options.linear_terms ? dimension : 0, entries(dimension, options), -1),
        origin_(options.origin) {
    if (origin_.size() == 0) origin_.setZero(terms_.dimension());
    const detail::Check check("GaussianModel");
    check.size("options.origin", origin_.size(), dimension);
    check.finite("options.origin", origin_);
  }

  /// A copy that is truncated to this set.
  [[nodiscard]] GaussianModel with_support(const Support& support) const {
    GaussianModel copy = *this;
    copy.support_ = detail::checked_support(support, dimension());
    return copy;
  }

  /// The number of variables.
  Index dimension() const { return terms_.dimension(); }
  /// The number of parameters.
  Index parameter_count() const { return terms_.parameter_count(); }
  /// True: the loss is convex.
  bool is_linear() const { return true; }
  /// What `with_support` declared.
  Support support() const { return support_; }
  /// "η(i)" or "K(i, j)".
  std::string parameter_name(Index k) const { return terms_.name(k, "η", "K"); }

  /// K, from a fit's parameters. From their standard errors, it gives those of K.
  Eigen::MatrixXd precision(const Eigen::VectorXd& parameters) const {
    return terms_.matrix(terms_.checked("precision", parameters));
  }

  /// origin + K⁻¹η, the mean before truncation. K must be positive definite.
  Eigen::VectorXd mean(const Eigen::VectorXd& parameters) const;

  /// The Gaussian with the data's moments; on an incomplete graph, with independent variables.
  Eigen::VectorXd start(const DataView& data) const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    workspace.shifted.resize(Eigen::NoChange, dimension());
    for (Index j = 0; j < dimension(); ++j) {
      workspace.shifted.col(j) = x.col(j).array() - static_cast<S>(origin_[j]);
    }
    terms_.log_density(theta, workspace.shifted, out, workspace);
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>&, const Block<S>&, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    terms_.add_gradient(workspace.shifted, weights, gradient, workspace);
  }

  /// ∇ ln φ of each sample in a row, after `log_density`.
  void jacobian(const Vector<S>&, const Block<S>&, Block<S>& out, Workspace& workspace) const {
    terms_.jacobian(workspace.shifted, out);
  }

  /// The terms of variable j, at other values of it.
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace&) const {
    terms_.conditional(theta, x, j, values, out, origin());
  }

  /// Adds their weighted gradients.
  void add_conditional_gradient(const Vector<S>&, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace&) const {
    terms_.add_conditional_gradient(x, j, values, weights, gradient, origin());
  }

  /// ln φ of each sample, and η − Ku.
  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      Workspace&) const {
    terms_.input_gradient(theta, x, out, by_x, origin());
  }

 private:
  template <class>
  friend struct detail::Fields;

  auto origin() const {
    return [this](Index j) { return static_cast<S>(origin_[j]); };
  }

  static std::vector<Edge> entries(Index dimension, const GaussianModelOptions& options) {
    std::vector<Edge> pairs = options.edges.edges(dimension, detail::Check("GaussianModel"));
    for (Index j = 0; j < dimension; ++j) pairs.emplace_back(j, j);
    std::sort(pairs.begin(), pairs.end());
    return pairs;
  }

  static void check_column(const detail::Check& check, Index j, double offset, double variance);

  detail::Pairwise<S> terms_;
  Eigen::VectorXd origin_;
  Support support_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, GaussianModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/gaussian_impl.hpp"
#endif
