// Checks a hand-written gradient against finite differences.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "unnorm/model/any_model.hpp"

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

template <Real Scalar>
GradientCheck check_gradient(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                             const DataView& X, const GradientCheckOptions& options);

}  // namespace detail

/// Compares a model's `add_gradient` and `jacobian` with finite differences of its `log_density`,
/// on up to 256 rows of X at which ln φ is finite. The steps adapt to each parameter's units.
template <Model M>
GradientCheck check_gradient(const M& model, const Eigen::VectorXd& parameters, const DataView& X,
                             const GradientCheckOptions& options = {}) {
  return detail::check_gradient(AnyModel<typename M::Scalar>(model), parameters, X, options);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/gradient_check_impl.hpp"
#endif
