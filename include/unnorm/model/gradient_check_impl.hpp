// The comparison of a gradient and a Jacobian with finite differences, on one block of rows.
#pragma once

#include "unnorm/core/random.hpp"
#include "unnorm/model/finite_differences.hpp"
#include "unnorm/model/gradient_check.hpp"

namespace unnorm::detail {

/// A block of rows from all over X, at each of which ln φ is finite.
template <Real Scalar>
Block<Scalar> finite_rows(const Check& check, const AnyModel<Scalar>& model,
                          const Eigen::VectorXd& parameters, const DataView& X, Random& random) {
  const Vector<Scalar> values = log_density(model, parameters, X, 1);
  std::vector<Index> usable;
  for (Index i = 0; i < X.rows(); ++i) {
    if (is_finite(values[i])) usable.push_back(i);
  }
  if (usable.empty()) check.refuse("ln φ is finite at no row of X, but must be at one at least");
  const std::vector<Index> spread = random.subsample(std::ssize(usable), kBlockRows);
  std::vector<Index> rows(kBlockRows);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = usable[spread[i % spread.size()]];
  return X.gather<Scalar>(rows);
}

template <Real Scalar>
GradientCheck check_gradient(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                             const DataView& X, const GradientCheckOptions& options) {
  const Check check("check_gradient");
  check.size("parameters", parameters.size(), model.parameter_count());
  check.finite("parameters", parameters);
  check.data_to_fit("X", X, model.dimension());
  check.non_negative("options.tolerance", options.tolerance);
  const Index count = parameters.size();
  if (count == 0) return {};
  const double tolerance =
      options.tolerance > 0 ? options.tolerance : by_precision<Scalar>(1e-6, 1e-3);
  Random random(options.seed, "gradient check");
  const Block<Scalar> x = finite_rows(check, model, parameters, X, random);
  const Vector<Scalar>& theta = parameters.cast<Scalar>();
  Column<Scalar> weights;
  random.fill_normal(weights);

  typename AnyModel<Scalar>::Workspace workspace;
  Column<Scalar> values;
  model.log_density(theta, x, values, workspace);
  Vector<Scalar> once = Vector<Scalar>::Zero(count);
  model.add_gradient(theta, x, weights, once, workspace);
  Vector<Scalar> twice = once;
  model.add_gradient(theta, x, weights, twice, workspace);
  Block<Scalar> jacobian;
  model.jacobian(theta, x, jacobian, workspace);

  GradientCheck result{once.template cast<double>(), Eigen::VectorXd(count),
                       Eigen::VectorXd(count)};
  FiniteDifferences<Scalar> differences(model, theta, x);
  for (Index k = 0; k < count; ++k) {
    const Differences found = differences.by(k);
    const Column<double> terms = weights.template cast<double>() * found.slopes;
    const auto relative = [scale = differences.norm(terms)](double gap) {
      return gap == 0 ? 0 : std::abs(gap) / scale;
    };
    result.numeric[k] = terms.sum();
    result.errors[k] = relative(result.analytic[k] - result.numeric[k]);
    const double at_kinks = (weights.template cast<double>().abs() * found.kinks).sum();
    const double allowed = tolerance + std::min(4 * found.uncertainty, 0.1) + relative(at_kinks);
    const double from_rows = (weights * jacobian.col(k).array()).template cast<double>().sum();
    const auto fault = [&](const auto&... parts) {
      result.faults.push_back(text("parameter ", k, ": ", parts...));
    };
    if (!(result.errors[k] <= allowed)) {
      fault("add_gradient gives ", once[k], ", but finite differences give ", result.numeric[k]);
    } else if (!(relative(twice[k] - 2 * result.analytic[k]) <= tolerance)) {
      fault("a second call of add_gradient does not add the same again; it must add to its ",
            "argument, and leave the workspace fit for another call");
    } else if (!(relative(from_rows - result.numeric[k]) <= allowed)) {
      fault("jacobian gives ", from_rows, ", but finite differences give ", result.numeric[k]);
    }
  }
  return result;
}

}  // namespace unnorm::detail
