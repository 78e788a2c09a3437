// A polynomial of degree two on a graph, which is ln φ of both the Gaussian and the Ising model.
#pragma once

#include <string>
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
      : dimension_(dimension),
        linear_(linear),
        pairs_(std::move(pairs)),
        adjacency_(dimension, pairs_),
        sign_(sign) {}

  Index dimension() const { return dimension_; }
  Index linear() const { return linear_; }
  Index parameter_count() const { return linear_ + std::ssize(pairs_); }
  const std::vector<Edge>& pairs() const { return pairs_; }

  /// A parameter's name, from the symbols for the linear terms and for the pairs.
  std::string name(Index k, const char* of_variable, const char* of_pair) const {
    if (k < linear_) return text(of_variable, "(", k, ")");
    return text(of_pair, "(", pairs_[k - linear_].first, ", ", pairs_[k - linear_].second, ")");
  }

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

  // These three measure each variable from origin(j).

  /// With u for variable j, the terms that involve it are u · field + ½ square · u².
  template <class Origin>
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, const Origin& origin) const {
    Column<S> field;
    const S half_square = set_field(theta, x, j, origin, field) / 2;
    const auto terms = [=, centre = origin(j)](auto value, auto sum) {
      return (value - centre) * (sum + half_square * (value - centre));
    };
    for (Index k = 0; k < values.cols(); ++k) {
      simd::transform(&out(0, k), terms, &values(0, k), field.data());
    }
  }

  template <class Origin>
  void add_conditional_gradient(const Block<S>& x, Index j, const Block<S>& values,
                                const Block<S>& weights, Vector<S>& gradient,
                                const Origin& origin) const {
    Column<S> by_field = Column<S>::Zero();
    for (Index k = 0; k < values.cols(); ++k) {
      by_field += weights.col(k).array() * (values.col(k).array() - origin(j));
    }
    if (j < linear_) gradient[j] += by_field.sum();
    for (const auto& [other, edge] : adjacency_[j]) {
      if (other == j) {
        gradient[linear_ + edge] +=
            sign_ / 2 * (weights.array() * (values.array() - origin(j)).square()).sum();
        continue;
      }
      constexpr Index kSums = 4;  // which hide the latency of an addition
      simd::Packet<S> sums[kSums] = {};
      const S* column = &x(0, other);
      for (Index row = 0; row < kBlockRows; row += kSums * simd::kLanes<S>) {
#pragma GCC unroll 4
        for (Index p = 0; p < kSums; ++p) {
          const Index i = row + p * simd::kLanes<S>;
          sums[p] += simd::load(&by_field[i]) * (simd::load(column + i) - origin(other));
        }
      }
      gradient[linear_ + edge] += sign_ * simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
  }

  template <class Origin>
  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      const Origin& origin) const {
    Column<S> field;
    out.setZero();
    for (Index j = 0; j < dimension_; ++j) {
      const S square = set_field(theta, x, j, origin, field);
      const auto u = x.col(j).array() - origin(j);
      by_x.col(j) = field + square * u;
      out += S(0.5) * u * (by_x.col(j).array() + (j < linear_ ? theta[j] : 0));
    }
  }

 private:
  /// Sets the factor of variable j in each sample, and returns the factor of half its square.
  template <class Origin>
  S set_field(const Vector<S>& theta, const Block<S>& x, Index j, const Origin& origin,
              Column<S>& field) const {
    constexpr Index kPackets = 8;  // whose sums stay in registers
    constexpr Index kLanes = simd::kLanes<S>;
    S square = 0;
    for (Index row = 0; row < kBlockRows; row += kPackets * kLanes) {
      simd::Packet<S> sums[kPackets];
      std::fill_n(sums, kPackets, simd::broadcast(j < linear_ ? theta[j] : S(0)));
      for (const auto& [other, edge] : adjacency_[j]) {
        const S factor = sign_ * theta[linear_ + edge];
        if (other == j) {
          square = factor;
          continue;
        }
#pragma GCC unroll 8
        for (Index p = 0; p < kPackets; ++p) {
          sums[p] += factor * (simd::load(&x(row + p * kLanes, other)) - origin(other));
        }
      }
#pragma GCC unroll 8
      for (Index p = 0; p < kPackets; ++p) simd::store(&field[row + p * kLanes], sums[p]);
    }
    return square;
  }

  S factor(Index i, Index j) const {
    return i == j ? sign_ / 2 : sign_;
  }
  /// A matrix product spends about a fifth as much on a pair as a loop over pairs does.
  bool is_dense() const {
    return 5 * std::ssize(pairs_) > dimension_ * dimension_;
  }

  Index dimension_;
  Index linear_;
  std::vector<Edge> pairs_;
  Adjacency adjacency_;
  S sign_;
};

}  // namespace unnorm::detail
