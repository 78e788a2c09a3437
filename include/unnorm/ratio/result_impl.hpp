// The terms of a fitted log-ratio, and their sum.
#pragma once

#include <variant>

#include "unnorm/ratio/code_term.hpp"
#include "unnorm/ratio/default_bridge.hpp"
#include "unnorm/ratio/frame.hpp"
#include "unnorm/ratio/result.hpp"

namespace unnorm {
namespace detail {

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
    const Block<double> z = frame ? (*frame)(x) : x;
    for (const Bridge& bridge : bridges) {
      if (!bridge.term) continue;
      sum += std::visit([&](const auto& function) { return function(z); }, bridge.term->function);
    }
    if (code_terms) code_terms->correct(x, sum);
    return sum;
  });
  for (Index i = 0; i < result.size(); ++i) {
    if (detail::is_nan(result[i])) check.refuse("the model is undefined at row ", i, " of X");
  }
  return result;
}

}  // namespace unnorm
