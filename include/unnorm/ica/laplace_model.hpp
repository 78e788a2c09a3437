// The ICA model of Gutmann and Hyvärinen (2010), and the fastest kernel of the library.
#pragma once

#include <numbers>

#include "unnorm/core/checks.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {
namespace detail {
UNNORM_LAZY Eigen::VectorXd laplace_start(const DataView& data, Index dimension);
UNNORM_LAZY double laplace_log_partition(const Eigen::MatrixXd& unmixing);
}  // namespace detail

/// Independent Laplace sources of unit variance: ln φ = −√2 Σᵢ |bᵢ x|.
/// The parameters are the d × d unmixing matrix B, row by row. The data must have mean zero.
template <Real S = double>
class IcaModel {
 public:
  using Scalar = S;

  /// Scratch space for one thread.
  struct Workspace {
    Block<S> sources;
    Block<S> slopes;
  };

  /// A model of this many variables.
  explicit IcaModel(Index dimension) : dimension_(dimension) {
    detail::Check("IcaModel").between("dimension", dimension, 1, 4096);
  }

  /// The number of variables, d.
  Index dimension() const { return dimension_; }
  /// d².
  Index parameter_count() const { return dimension_ * dimension_; }

  /// A cheap estimate of B, near enough to the best optimum that one start will do.
  Eigen::VectorXd start(const DataView& data) const {
    return detail::laplace_start(data, dimension_);
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    multiply(x, Eigen::Map<const RowMajorMatrix<S>>(theta.data(), dimension_, dimension_),
             workspace.sources);
    const S* sources = workspace.sources.data();
    constexpr Index kStrip = 8 * simd::kLanes<S>;  // as many sums as stay in registers
    for (Index row = 0; row < kBlockRows; row += kStrip) {
      using Strip = Eigen::Array<S, kStrip, 1>;
      Strip sum = Strip::Zero();
      for (Index i = 0; i < dimension_; ++i) {
        sum += Eigen::Map<const Strip>(sources + i * kBlockRows + row).abs();
      }
      out.template segment<kStrip>(row) = -std::numbers::sqrt2_v<S> * sum;
    }
  }

  /// Adds Σ w ∇ ln φ, where ∂ ln φ / ∂bᵢ = −√2 sign(bᵢ x) x.
  void add_gradient(const Vector<S>& /*theta*/, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    const auto slope = [](auto source, auto weight) {
      return simd::times_sign(-std::numbers::sqrt2_v<S> * weight, source);
    };
    workspace.slopes.resize(Eigen::NoChange, dimension_);
    for (Index i = 0; i < dimension_; ++i) {
      simd::transform(workspace.slopes.col(i).data(), slope, workspace.sources.col(i).data(),
                      weights.data());
    }
    add_inner_products(workspace.slopes, x,
                       Eigen::Map<RowMajorMatrix<S>>(gradient.data(), dimension_, dimension_));
  }

  /// The parameters as the matrix B.
  Eigen::MatrixXd unmixing(const Eigen::VectorXd& parameters) const {
    detail::Check("IcaModel").size("parameters", parameters.size(), parameter_count());
    return Eigen::Map<const RowMajorMatrix<double>>(parameters.data(), dimension_, dimension_);
  }

  /// The exact ln Z = (d/2) ln 2 − ln |det B|, to check an estimate against.
  double log_partition(const Eigen::VectorXd& parameters) const {
    return detail::laplace_log_partition(unmixing(parameters));
  }

 private:
  Index dimension_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, IcaModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/ica/laplace_model_impl.hpp"
#endif
