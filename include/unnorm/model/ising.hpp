// The Ising model, or Boltzmann machine without hidden units.
#pragma once

#include <cmath>
#include <string>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/pairwise.hpp"

namespace unnorm {

/// ln φ = Σᵢ hᵢxᵢ + Σ_{i<j} Jᵢⱼxᵢxⱼ, for spins xᵢ = ±1. The parameters are h, then J in row order:
/// J₀₁, J₀₂, …, J₁₂, …, without the entries that the graph fixes at 0.
template <Real S = double>
class IsingModel {
 public:
  using Scalar = S;
  using Workspace = typename detail::Pairwise<S>::Workspace;

  /// Of this many spins, coupled along the edges of a graph: by default, all pairs.
  explicit IsingModel(Index dimension, const Graph& graph = {})
      : terms_(dimension, dimension, graph.edges(dimension, detail::Check("IsingModel")), 1) {}

  /// The number of spins.
  Index dimension() const { return terms_.dimension(); }
  /// The number of parameters.
  Index parameter_count() const { return terms_.parameter_count(); }
  /// True: the loss is convex.
  bool is_linear() const { return true; }
  /// All 2ᵈ states.
  Support support() const { return ProductSet(dimension(), Domain::of({-1, 1})); }
  /// "h(i)" or "J(i, j)".
  std::string parameter_name(Index k) const { return terms_.name(k, "h", "J"); }
  /// The edge of each coupling, in the order of the parameters.
  const std::vector<Edge>& edges() const { return terms_.pairs(); }

  /// h, from a fit's parameters. From their standard errors, it gives those of h.
  Eigen::VectorXd fields(const Eigen::VectorXd& parameters) const {
    return terms_.checked("fields", parameters).head(dimension());
  }

  /// J as a symmetric matrix with a zero diagonal, from parameters or their standard errors.
  Eigen::MatrixXd couplings(const Eigen::VectorXd& parameters) const {
    return terms_.matrix(terms_.checked("couplings", parameters));
  }

  /// Independent spins with the data's means.
  Eigen::VectorXd start(const DataView& data) const {
    const detail::Check check("IsingModel");
    check.data_to_fit("X", data, dimension());
    Eigen::VectorXd result = Eigen::VectorXd::Zero(parameter_count());
    for (Index j = 0; j < dimension(); ++j) {
      double total = 0;
      for (Index i = 0; i < data.rows(); ++i) {
        if (std::abs(data(i, j)) != 1) {
          check.refuse("X is ", data(i, j), " at row ", i, ", column ", j,
                       ", but must be −1 or 1; for data of 0 and 1, pass 2 * X.array() - 1");
        }
        total += data(i, j);
      }
      result[j] = std::atanh(total / static_cast<double>(data.rows() + 1));
    }
    return result;
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    terms_.log_density(theta, x, out, workspace);
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ).
  void add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    terms_.add_gradient(x, weights, gradient, workspace);
  }

  /// ∇ ln φ of each sample in a row.
  void jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out, Workspace&) const {
    terms_.jacobian(x, out);
  }

  /// The terms of spin j, at other values of it.
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace&) const {
    terms_.conditional(theta, x, j, values, out, kOrigin);
  }

  /// Adds their weighted gradients.
  void add_conditional_gradient(const Vector<S>&, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace&) const {
    terms_.add_conditional_gradient(x, j, values, weights, gradient, kOrigin);
  }

 private:
  static constexpr auto kOrigin = [](Index) { return S(0); };

  detail::Pairwise<S> terms_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, IsingModel)

}  // namespace unnorm
