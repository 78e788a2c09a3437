// What a fitted flow does with rows. Its map and the inverse compute in double.
#pragma once

#include "unnorm/flow/fit.hpp"
#include "unnorm/flow/normal_scores.hpp"
#include "unnorm/noise/flow_impl.hpp"

namespace unnorm {
namespace detail {

/// Replaces u by z in the first `rows` rows of a strip, or with `inverts` z by u.
UNNORM_LAZY void apply_flow(const Flow& flow, const Eigen::VectorXd& theta, bool inverts,
                            Index rows, Pass<double>& pass, Strip<double>& strip) {
  constexpr double kFarthestScore = 1e12;  // beyond that of any u
  NormalScores scores;
  flow.network.begin(pass);
  for (Index j = 0; j < flow.dimension(); ++j) {
    flow.network.advance(theta, pass, j, rows);
    if (!inverts) set_flow_input(&strip(0, j), j, pass);
    for (Index i = 0; i < rows; ++i) {
      scores.set(conditional_of(flow, pass, j), flow.components(), i);
      double& value = strip(i, j);
      value = inverts ? scores.value(std::clamp(value, -kFarthestScore, kFarthestScore))
                      : scores.score(value);
    }
    if (inverts) set_flow_input(&strip(0, j), j, pass);
  }
}

template <Real Scalar>
Matrix<Scalar> map_through_flow(const Flow& flow, const DataView& X, bool inverts, int threads) {
  const Eigen::VectorXd theta = flow.parameters.cast<double>();
  const auto of_strip = [&, pass = Pass<double>()](Strip<double>& strip, Index,
                                                   Index rows) mutable -> const Strip<double>& {
    StripColumn<double> log_jacobians;
    if (!inverts) flow.compress(strip, log_jacobians.data());
    apply_flow(flow, theta, inverts, rows, pass, strip);
    if (inverts) flow.expand(strip);
    return strip;
  };
  return map_strips<Matrix<Scalar>>(X, X.cols(), threads, of_strip);
}

}  // namespace detail

template <Real Scalar>
Vector<Scalar> FlowFit<Scalar>::log_density(const DataView& X) const {
  detail::Check("FlowFit::log_density").data_with_columns("X", X, density.dimension(), threads);
  const auto of_strip = [&, pass = detail::Pass<Scalar>()](detail::Strip<double>& x, Index,
                                                           Index rows) mutable {
    detail::StripColumn<double> values;
    density.log_density(x, rows, pass, values.data());
    return values;
  };
  return detail::map_strips<Vector<Scalar>>(X, 1, threads, of_strip);
}

template <Real Scalar>
Matrix<Scalar> FlowFit<Scalar>::transform(const DataView& X) const {
  detail::Check("FlowFit::transform").data_with_columns("X", X, density.dimension(), threads);
  return detail::map_through_flow<Scalar>(density.flow(), X, false, threads);
}

template <Real Scalar>
Matrix<Scalar> FlowFit<Scalar>::inverse_transform(const DataView& Z) const {
  detail::Check("FlowFit::inverse_transform")
      .data_with_columns("Z", Z, density.dimension(), threads);
  return detail::map_through_flow<Scalar>(density.flow(), Z, true, threads);
}

}  // namespace unnorm
