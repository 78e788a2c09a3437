// The terms of a fitted log-ratio, and their sum.
#pragma once

#include <variant>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/ratio/code_term.hpp"
#include "unnorm/ratio/default_bridge.hpp"
#include "unnorm/ratio/frame.hpp"
#include "unnorm/ratio/result.hpp"

namespace unnorm {
namespace detail {

/// ln φ(x; θ) + c of a caller's model.
template <Real Scalar>
struct ModelTerm {
  AnyModel<Scalar> model;
  Vector<Scalar> theta;
  double c;

  void operator()(const Block<double>& x, Column<double>& out) const {
    typename AnyModel<Scalar>::Workspace workspace;
    Column<Scalar> values;
    model.log_density(theta, x.cast<Scalar>(), values, workspace);
    out = values.template cast<double>() + c;
  }
};

/// The log-ratio of one bridge.
struct BridgeTerm {
  std::variant<DefaultBridge, ModelTerm<float>, ModelTerm<double>> function;
};

}  // namespace detail

template <class>
Eigen::VectorXd DensityRatioFit::log_ratio(const DataView& X) const {
  const detail::Check check("DensityRatioFit::log_ratio");
  check.data_with_columns("X", X, dimension, threads);
  auto result = detail::map_blocks<Eigen::VectorXd, double>(X, 1, threads, [&](auto& x) {
    Column<double> sum = Column<double>::Zero();
    Column<double> term;
    const Block<double> z = frame ? (*frame)(x) : x;
    for (const Bridge& bridge : bridges) {
      if (!bridge.term) continue;
      std::visit([&](const auto& function) { function(z, term); }, bridge.term->function);
      sum += term;
    }
    for (Index i = 0; code_terms && i < kBlockRows; ++i) sum[i] = (*code_terms)(x, i, sum[i]);
    return sum;
  });
  for (Index i = 0; i < result.size(); ++i) {
    if (detail::is_nan(result[i])) check.refuse("the model is undefined at row ", i, " of X");
  }
  return result;
}

}  // namespace unnorm
