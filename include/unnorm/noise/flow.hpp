// A normalising flow as noise. `fit_flow` finds one for data.
#pragma once

#include <memory>
#include <string>

#include "unnorm/nn/network.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm {
namespace detail {

/// An autoregressive flow. A row is whitened, y = whitening · (x − center), and its tails are drawn
/// in, u = c asinh(y / c). Given those before it, each uⱼ is a mixture of Gaussians, which a masked
/// network sets (Germain et al., 2015). Its distribution function Fⱼ gives zⱼ = Φ⁻¹(Fⱼ(uⱼ)).
struct Flow {
  /// c, in standard deviations. Within it u is about y, and beyond it the logarithm.
  static constexpr double kBulk = 6;

  Eigen::VectorXd center{};
  Eigen::MatrixXd whitening{};  ///< Lower triangular, so that the columns keep their order.
  Network network{};
  Eigen::VectorXf parameters{};

  Index dimension() const { return center.size(); }
  Index components() const { return network.outputs() / (3 * dimension()); }

  /// Replaces x by u, and sets ln |det ∂u/∂x| of each row.
  UNNORM_LAZY void compress(Strip<double>& x, double* log_jacobians) const;
  /// Replaces u by x.
  UNNORM_LAZY void expand(Strip<double>& u) const;
};

}  // namespace detail

/// A normalising flow: a density that is as exact as its draws. Its network computes in S.
template <Real S = double>
class FlowNoise {
 public:
  using Scalar = S;

  /// Of a trained flow.
  explicit FlowNoise(detail::Flow flow)
      : flow_(std::make_shared<const detail::Flow>(std::move(flow))),
        theta_(std::make_shared<const Vector<S>>(flow_->parameters.cast<S>())) {}

  /// The number of variables.
  Index dimension() const { return flow_->dimension(); }
  /// All of space.
  Support support() const { return ProductSet(dimension(), Domain::reals()); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "normalising flow"; }
  /// The whitening and the network.
  const detail::Flow& flow() const { return *flow_; }

  /// The normalised log-density of each sample.
  void log_density(const Block<S>& x, Column<S>& out) const;
  /// The same for the first `rows` samples of a strip, which it changes.
  void log_density(detail::Strip<double>& x, Index rows, detail::Pass<S>& pass, double* out) const;
  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const;

 private:
  std::shared_ptr<const detail::Flow> flow_;
  std::shared_ptr<const Vector<S>> theta_;
};

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/noise/flow_impl.hpp"
#endif
