// Softmax regression without its normaliser, for ranking NCE.
#pragma once

#include <algorithm>
#include <string>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {

/// ln φ(y | x) = w_y · x + b_y, for a row of features x followed by a class y from 0. θ holds w and
/// then b for each class in turn. A row costs the same however many classes there are.
///
/// Adding one vector to every class changes no probability; `coefficients` removes that freedom.
template <Real S = double>
class SoftmaxModel {
 public:
  using Scalar = S;

  /// For this many features and classes.
  SoftmaxModel(Index features, Index classes) : features_(features), classes_(classes) {
    const detail::Check check("SoftmaxModel");
    check.between("features", features, 1, 1 << 20);
    check.between("classes", classes, 2, std::min<Index>(1'000'000, (1 << 26) / (features + 1)));
  }

  /// The features, and the class.
  Index dimension() const { return features_ + 1; }
  /// The number of weights and intercepts.
  Index parameter_count() const { return classes_ * dimension(); }
  /// True: the loss is convex.
  bool is_linear() const { return true; }

  /// "w(class, feature)" or "b(class)".
  std::string parameter_name(Index k) const {
    const Index j = k % dimension();
    return j < features_ ? detail::text("w(", k / dimension(), ", ", j, ")")
                         : detail::text("b(", k / dimension(), ")");
  }

  /// Any features, and one of the classes.
  Support support() const {
    ProductSet set(dimension(), Domain::reals());
    set.domains.back() = Domain::integers(0, static_cast<double>(classes_ - 1));
    return set;
  }

  /// A row for each class, w and then b, less the mean of all the rows.
  Eigen::MatrixXd coefficients(const Eigen::VectorXd& parameters) const;

  /// The probability of each class for each row of features, summed exactly.
  Eigen::MatrixXd probabilities(const Eigen::VectorXd& parameters, const DataView& X) const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out) const {
    const Column<Index> first = x.col(features_).unaryExpr([&](S y) { return first_of(y); });
    for (Index i = 0; i < kBlockRows; ++i) {
      out[i] = is_class(x(i, features_)) ? theta[first[i] + features_] : -kInfinity<S>;
    }
    for (Index start = 0; start < kBlockRows; start += kRun) {
      for (Index j = 0; j < features_; ++j) {
        for (Index i = start; i < start + kRun; ++i) out[i] += theta[first[i] + j] * x(i, j);
      }
    }
  }

  /// Adds Σ w ∇ ln φ.
  void add_gradient(const Vector<S>& /*theta*/, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient) const {
    const Column<Index> first = x.col(features_).unaryExpr([&](S y) { return first_of(y); });
    for (Index start = 0; start < kBlockRows; start += kRun) {
      for (Index j = 0; j < features_; ++j) {
        for (Index i = start; i < start + kRun; ++i) gradient[first[i] + j] += weights[i] * x(i, j);
      }
    }
    for (Index i = 0; i < kBlockRows; ++i) gradient[first[i] + features_] += weights[i];
  }

 private:
  template <class>
  friend struct detail::Fields;

  /// Rows are taken this many at a time. A single row would be slower, since its entries lie a
  /// power of two apart, and so evict each other from the cache.
  static constexpr Index kRun = 32;

  bool is_class(S y) const {
    return y >= 0 && y < static_cast<S>(classes_) && y == static_cast<S>(static_cast<Index>(y));
  }

  Index first_of(S y) const { return is_class(y) ? static_cast<Index>(y) * dimension() : 0; }

  Index features_;
  Index classes_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, SoftmaxModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/softmax_impl.hpp"
#endif
