// The ICA model of Gutmann and Hyvärinen (2010), and the fastest kernel of the library.
#pragma once

#include <numbers>

#include "unnorm/core/products.hpp"
#include "unnorm/ica/determinant.hpp"
#include "unnorm/ica/start.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm {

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
    const detail::Whitening white = detail::whitening(detail::moments(data, 1), 0);
    detail::Check("IcaModel")
        .that(white.rank == dimension_, "the rank of the data", white.rank, dimension_,
              "; fit_ica takes data of any rank");
    const detail::Recording recording{data, white, 1};
    const detail::Frame frame = detail::starting_frame(recording, detail::first_rows(data.rows()),
                                                       detail::Frame::identity(dimension_), 0, {});
    const Eigen::MatrixXd rows = frame.unmixing * white.forward;
    return rows.reshaped<Eigen::RowMajor>();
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
    const detail::SerialEigen serial;
    return 0.5 * static_cast<double>(dimension_) * std::numbers::ln2 -
           detail::log_abs_det(unmixing(parameters));
  }

 private:
  Index dimension_;
};

}  // namespace unnorm
