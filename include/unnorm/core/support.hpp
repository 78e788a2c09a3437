// The sets that models and noise live on. Z is the integral, or the sum, of φ over such a set.
#pragma once

#include <cmath>
#include <numbers>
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

  /// ln of the surface area.
  double log_area() const {
    // The unit sphere's area in d + 2 variables is 2π/d times that in d.
    double sum = std::log(dimension % 2 == 0 ? 2 * std::numbers::pi : 2) +
                 static_cast<double>(dimension - 1) * std::log(radius);
    for (Index d = dimension - 2; d > 0; d -= 2) {
      sum += std::log(2 * std::numbers::pi / static_cast<double>(d));
    }
    return sum;
  }

  bool operator==(const Sphere&) const = default;
};

/// The shares of a whole: a variable for each part, none negative, with a sum of 1. Z is the
/// integral over all parts but the last, so a Dirichlet distribution has its usual normaliser.
struct Simplex {
  Index dimension;  ///< The number of parts.

  /// Of this many parts.
  explicit Simplex(Index parts) : dimension(parts) {
    detail::Check("Simplex").that(parts >= 2, "parts", parts, "at least 2");
  }

  /// How far from 1 a sum may be: seven standard deviations of the error that it has when the parts
  /// were stored with three decimals.
  double tolerance() const { return 2e-3 * std::sqrt(static_cast<double>(dimension)); }

  bool operator==(const Simplex&) const = default;
};

/// The symmetric positive definite matrices. The variables are the upper triangle, row by row. Z is
/// the integral over those entries, so a Wishart distribution has its usual normaliser.
struct PositiveDefinite {
  Index order;          ///< The number of rows of a matrix.
  Index dimension = 0;  ///< The number of variables, order (order + 1) / 2.

  /// Of matrices with this many rows and columns.
  explicit PositiveDefinite(Index rows) : order(rows) {
    detail::Check("PositiveDefinite").between("order", order, 1, std::numeric_limits<int>::max());
    dimension = order * (order + 1) / 2;
  }

  /// The variable that holds entry (i, j) of the matrix, and so entry (j, i) too.
  Index variable(Index i, Index j) const {
    const Index row = std::min(i, j);
    return row * order - row * (row + 1) / 2 + std::max(i, j);
  }

  bool operator==(const PositiveDefinite&) const = default;
};

/// Rankings: the integers first, …, first + items − 1 in any order. Z is a sum.
struct Permutations {
  Index dimension;  ///< The number of items.
  Index first;      ///< The least of the integers, usually 0 or 1.

  /// Of this many items, which are numbered from `least`.
  explicit Permutations(Index items, Index least = 0) : dimension(items), first(least) {
    detail::Check("Permutations").that(items >= 2, "items", items, "at least 2");
  }

  bool operator==(const Permutations&) const = default;
};

/// A declared support, or std::monostate for none.
using Support =
    std::variant<std::monostate, Box, ProductSet, Sphere, Simplex, PositiveDefinite, Permutations>;

namespace detail {

inline bool is_declared(const Support& support) {
  return !std::holds_alternative<std::monostate>(support);
}

/// Whether the support ties its variables together, so that it is no product of domains.
inline bool is_joint(const Support& support) {
  return is_declared(support) && !std::holds_alternative<Box>(support) &&
         !std::holds_alternative<ProductSet>(support);
}

/// The domain of each variable. There are none for a joint support, or if nothing is declared.
std::vector<Domain> domains_of(const Support& support);

/// The least product of domains of which the support is a part with some volume, or with some of
/// the points if they are discrete. There is none for a sphere or a simplex, which are surfaces.
std::vector<Domain> enclosing_domains(const Support& support);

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
