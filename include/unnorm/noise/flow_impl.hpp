// The density and the draws of a flow. Either takes one pass through its network.
#pragma once

#include <cmath>

#include "unnorm/nn/mixture_density.hpp"
#include "unnorm/noise/flow.hpp"

namespace unnorm {
namespace detail {

/// The largest |y| of a flow, whose square a double still holds.
inline constexpr double kFarthestWhite = 1e150;

template <class>
void Flow::compress(Strip<double>& x, double* log_jacobians) const {
  using Packet = simd::Packet<double>;
  Eigen::Map<StripColumn<double>> logs(log_jacobians);
  logs = whitening.diagonal().array().log().sum();
  for (Index j = 0; j < dimension(); ++j) x.col(j).array() -= center[j];
  for (Index j = dimension(); j-- > 0;) {
    StripColumn<double> y = StripColumn<double>::Zero();
    for (Index k = 0; k <= j; ++k) y += whitening(j, k) / kBulk * x.col(k).array();
    for (double& v : y)
      v = is_nan(v) ? kFarthestWhite : std::clamp(v, -kFarthestWhite, kFarthestWhite);
    const StripColumn<double> roots = (1 + y.square()).sqrt();
    const auto arsinh = [](Packet v, Packet root) {
      return simd::times_sign(kBulk * simd::log1p(simd::abs(v) + v * v / (1 + root)), v);
    };
    simd::transform_first(kStripRows, &x(0, j), arsinh, y.data(), roots.data());
    const auto less_log = [](Packet sum, Packet root) { return sum - simd::log(root); };
    simd::transform_first(kStripRows, log_jacobians, less_log, log_jacobians, roots.data());
  }
}

template <class>
void Flow::expand(Strip<double>& u) const {
  for (Index j = 0; j < dimension(); ++j) {
    StripColumn<double> y;
    for (Index i = 0; i < kStripRows; ++i) {
      y[i] = kBulk * std::clamp(std::sinh(u(i, j) / kBulk), -kFarthestWhite, kFarthestWhite);
    }
    for (Index k = 0; k < j; ++k) y -= whitening(j, k) * u.col(k).array();
    u.col(j) = y / whitening(j, j);
  }
  for (Index j = 0; j < dimension(); ++j) u.col(j).array() += center[j];
}

/// Gives variable j to the network. Far beyond the bulk it has learnt nothing, and must not run
/// wild.
template <Real Scalar>
void set_flow_input(const Scalar* u, Index j, Pass<Scalar>& pass) {
  constexpr auto kLimit = Scalar(4 * Flow::kBulk);
  pass.input().col(j) = Eigen::Map<const StripColumn<Scalar>>(u).max(-kLimit).min(kLimit);
}

/// The mixture of variable j, once the network has computed it.
template <Real Scalar>
MixtureDensity<Scalar> conditional_of(const Flow& flow, Pass<Scalar>& pass, Index j) {
  return {&pass.output()(0, 3 * flow.components() * j), flow.components()};
}

/// Sets ln p(u) of the first `rows` rows. With weights, it backpropagates −Σ weight · ln p.
template <Real Scalar>
void flow_log_density(const Flow& flow, const Vector<Scalar>& theta, const Strip<Scalar>& u,
                      Index rows, Pass<Scalar>& pass, Scalar* out,
                      const Scalar* weights = nullptr) {
  flow.network.begin(pass);
  for (Index j = 0; j < u.cols(); ++j) set_flow_input(&u(0, j), j, pass);
  flow.network.forward(theta, pass, rows);
  std::fill_n(out, kStripRows, 0);
  for (Index j = 0; j < u.cols(); ++j) {
    conditional_of(flow, pass, j)
        .add_log_density(&u(0, j), rows, out, weights,
                         &pass.adjoints.back()(0, 3 * flow.components() * j));
  }
  if (weights != nullptr) flow.network.backward(theta, pass);
}

}  // namespace detail

template <Real S>
void FlowNoise<S>::log_density(detail::Strip<double>& x, Index rows, detail::Pass<S>& pass,
                               double* out) const {
  flow_->compress(x, out);
  detail::StripColumn<S> of_u;
  detail::flow_log_density<S>(*flow_, *theta_, x.cast<S>(), rows, pass, of_u.data());
  for (Index i = 0; i < rows; ++i) out[i] += of_u[i];
}

template <Real S>
void FlowNoise<S>::log_density(const Block<S>& x, Column<S>& out) const {
  using detail::kStripRows;
  detail::Pass<S> pass;
  detail::StripColumn<double> values;
  for (Index first = 0; first < kBlockRows; first += kStripRows) {
    detail::Strip<double> strip = x.template middleRows<kStripRows>(first).template cast<double>();
    log_density(strip, kStripRows, pass, values.data());
    out.template segment<kStripRows>(first) = values.cast<S>();
  }
}

template <Real S>
void FlowNoise<S>::sample(Random& random, Block<S>& out) const {
  using detail::kStripRows;
  constexpr double kLargest = std::numeric_limits<S>::max();
  detail::Pass<S> pass;
  detail::Strip<double> strip(kStripRows, dimension());
  detail::StripColumn<S> u;
  for (Index first = 0; first < kBlockRows; first += kStripRows) {
    flow_->network.begin(pass);
    for (Index j = 0; j < dimension(); ++j) {
      flow_->network.advance(*theta_, pass, j);
      detail::conditional_of(*flow_, pass, j).draw(random, u.data());
      detail::set_flow_input(u.data(), j, pass);
      strip.col(j) = u.template cast<double>();
    }
    flow_->expand(strip);
    out.template middleRows<kStripRows>(first) =
        strip.array().max(-kLargest).min(kLargest).template cast<S>();
  }
}

}  // namespace unnorm
