// The sets that models and noise live on. Z is the integral, or the sum, of φ over such a set.
#pragma once

#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "unnorm/core/domain.hpp"

namespace unnorm {

/// The points with lower ≤ x ≤ upper in every variable. Bounds may be infinite.
struct Box {
  Eigen::VectorXd lower;  ///< The least value of each variable.
  Eigen::VectorXd upper;  ///< The greatest.

  /// From two vectors of the same size, with each lower bound below its upper bound.
  Box(const DataView& lower_bounds, const DataView& upper_bounds);
};

/// The points whose every variable lies in a Domain of its own: reals, integers or listed values.
///
///     ProductSet(8, Domain::of({-1, 1}))                     // spins
///     ProductSet({Domain::integers(0), Domain::reals(0, 1)})  // a count and a share
struct ProductSet {
  std::vector<Domain> domains;  ///< One for each variable.

  /// From a domain for each variable.
  explicit ProductSet(std::vector<Domain> each);

  /// The same domain for all variables.
  ProductSet(Index dimension, const Domain& all);
};

/// The points at distance `radius` from the origin. Z is taken over its surface area.
struct Sphere {
  /// A point is on the sphere if its norm is within this share of the radius, as it is when its
  /// coordinates were stored with three decimals.
  static constexpr double kTolerance = 2e-3;

  Index dimension;  ///< The number of variables: 2 for a circle.
  double radius;    ///< The norm of every point.

  /// In this many variables, with this radius.
  explicit Sphere(Index variables, double distance = 1) : dimension(variables), radius(distance) {
    const detail::Check check("Sphere");
    check.that(dimension >= 2, "dimension", dimension, "at least 2");
    check.positive("radius", radius);
  }
};

/// A declared support, or std::monostate for none.
using Support = std::variant<std::monostate, Box, ProductSet, Sphere>;

namespace detail {

inline bool is_declared(const Support& support) {
  return !std::holds_alternative<std::monostate>(support);
}

/// The domain of each variable. There are none for a sphere, or if nothing is declared.
std::vector<Domain> domains_of(const Support& support);

/// Whether the support has finitely many points.
bool is_finite_set(const Support& support);

/// Refuses a declared support that has another number of variables.
void check_support_size(const Check& check, const Support& support, Index dimension);

/// Whether every point of `inner` is in `outer`. An undeclared support includes all.
bool support_includes(const Support& outer, const Support& inner);

/// Sets `values` to `outside` at each sample that is not in the support.
template <Real Scalar>
void mask_outside(const Support& support, const Block<Scalar>& x, Column<Scalar>& values,
                  Scalar outside = -kInfinity<Scalar>);

}  // namespace detail

/// A support in a few words, such as "[0, ∞) × {-1, 1}^3".
std::string describe(const Support& support);

/// Prints a support as `describe` words it.
inline std::ostream& operator<<(std::ostream& stream, const Support& support) {
  return stream << describe(support);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/core/support_impl.hpp"
#endif
