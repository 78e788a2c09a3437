// A polynomial of degree two on a graph, which is ln φ of both the Gaussian and the Ising model.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/model/graph.hpp"

namespace unnorm::detail {

/// ln φ = Σᵢ θᵢ xᵢ + sign · Σₖ θ_{linear + k} xᵢ xⱼ, over the first `linear` variables and the
/// pairs k = (i, j). A square, i = j, counts half.
template <Real S>
class Pairwise {
 public:
  struct Workspace {
    Block<S> columns;
    Matrix<S> square;
  };

  Pairwise(Index dimension, Index linear, std::vector<Edge> pairs, S sign)
      : dimension_(dimension), linear_(linear), pairs_(std::move(pairs)), sign_(sign) {}

  Index dimension() const { return dimension_; }
  Index linear() const { return linear_; }
  Index parameter_count() const { return linear_ + std::ssize(pairs_); }
  const std::vector<Edge>& pairs() const { return pairs_; }

  /// The parameters, if they are the model's, with or without c after them.
  const Eigen::VectorXd& checked(std::string_view function,
                                 const Eigen::VectorXd& parameters) const {
    if (parameters.size() != parameter_count() + 1) {
      Check(function).size("parameters", parameters.size(), parameter_count());
    }
    return parameters;
  }

  /// The symmetric matrix of the pairs' parameters.
  Eigen::MatrixXd matrix(const Eigen::VectorXd& parameters) const {
    Eigen::MatrixXd result;
    result.setZero(dimension(), dimension());
    for (Index k = linear_; const auto& [i, j] : pairs_)
      result(i, j) = result(j, i) = parameters[k++];
    return result;
  }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    out.setZero();
    for (Index i = 0; i < linear_; ++i) out += theta[i] * x.col(i).array();
    Index k = linear_;
    if (is_dense()) {
      workspace.square.setZero(dimension_, dimension_);
      for (const auto& [i, j] : pairs_) workspace.square(i, j) = factor(i, j) * theta[k++];
      multiply(x, workspace.square, workspace.columns);
      for (Index i = 0; i < dimension_; ++i)
        out += x.col(i).array() * workspace.columns.col(i).array();
    } else {
      for (const auto& [i, j] : pairs_) {
        out += factor(i, j) * theta[k++] * x.col(i).array() * x.col(j).array();
      }
    }
  }

  void add_gradient(const Block<S>& x, const Column<S>& weights, Vector<S>& gradient,
                    Workspace& workspace) const {
    Block<S>& weighted = workspace.columns;
    weighted.resize(Eigen::NoChange, dimension_);
    for (Index i = 0; i < dimension_; ++i) weighted.col(i) = weights * x.col(i).array();
    for (Index i = 0; i < linear_; ++i) gradient[i] += weighted.col(i).sum();
    if (is_dense()) {
      workspace.square.setZero(dimension_, dimension_);
      add_inner_products(weighted, x, workspace.square);
    }
    for (Index k = linear_; const auto& [i, j] : pairs_) {
      gradient[k++] +=
          factor(i, j) * (is_dense() ? workspace.square(i, j) : weighted.col(i).dot(x.col(j)));
    }
  }

  void jacobian(const Block<S>& x, Block<S>& out) const {
    out.resize(Eigen::NoChange, parameter_count());
    out.leftCols(linear_) = x.leftCols(linear_);
    for (Index k = linear_; const auto& [i, j] : pairs_) {
      out.col(k++) = factor(i, j) * x.col(i).array() * x.col(j).array();
    }
  }

 private:
  S factor(Index i, Index j) const { return i == j ? sign_ / 2 : sign_; }
  /// A matrix product spends about a fifth as much on a pair as a loop over pairs does.
  bool is_dense() const { return 5 * std::ssize(pairs_) > dimension_ * dimension_; }

  Index dimension_;
  Index linear_;
  std::vector<Edge> pairs_;
  S sign_;
};

}  // namespace unnorm::detail
