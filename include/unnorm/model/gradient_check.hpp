// Checks a hand-written gradient against finite differences.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/model/finite_differences.hpp"

namespace unnorm {

/// Options of `check_gradient`.
struct GradientCheckOptions {
  /// The relative error to allow; 0 means 10⁻⁶ in double and 10⁻³ in float. The uncertainty of the
  /// differences is allowed as well, up to 0.1, and so is a sample's that sits on a kink.
  double tolerance = 0;
  /// Selects the rows and their weights.
  std::uint64_t seed = 0;
};

/// What `check_gradient` found, for Σᵢ wᵢ ∇ ln φ(xᵢ) with random weights of both signs.
struct GradientCheck {
  Eigen::VectorXd analytic{};  ///< From `add_gradient`.
  Eigen::VectorXd numeric{};   ///< From finite differences.
  /// |analytic − numeric| over the root of the sum of the squared terms, so it has no units.
  Eigen::VectorXd errors{};
  std::vector<std::string> faults{};  ///< A sentence for each fault.

  /// Whether there is no fault.
  bool passed() const { return faults.empty(); }
};

/// Prints the faults, a line each, or that there are none.
inline std::ostream& operator<<(std::ostream& stream, const GradientCheck& result) {
  if (result.passed()) return stream << "the gradient agrees with finite differences\n";
  for (const std::string& fault : result.faults) stream << fault << '\n';
  return stream;
}

namespace detail {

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

}  // namespace detail

/// Compares a model's `add_gradient` and `jacobian` with finite differences of its `log_density`,
/// on up to 256 rows of X at which ln φ is finite. The steps adapt to each parameter's units.
template <Model M>
GradientCheck check_gradient(const M& model, const Eigen::VectorXd& parameters, const DataView& X,
                             const GradientCheckOptions& options = {}) {
  return detail::check_gradient(AnyModel<typename M::Scalar>(model), parameters, X, options);
}

}  // namespace unnorm
