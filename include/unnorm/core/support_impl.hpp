// The constructors of supports, and what is asked of any support.
#pragma once

#include <array>
#include <utility>

#include "unnorm/core/support.hpp"

namespace unnorm {

UNNORM_INLINE Box::Box(const DataView& lower_bounds, const DataView& upper_bounds) {
  const detail::Check check("Box");
  lower = detail::as_vector(check, "lower", lower_bounds);
  upper = detail::as_vector(check, "upper", upper_bounds);
  check.size("upper", upper.size(), lower.size());
  for (Index j = 0; j < lower.size(); ++j) {
    check.that(lower[j] < upper[j], detail::text("lower[", j, "]"), lower[j],
               "below its upper bound, ", upper[j]);
  }
}

UNNORM_INLINE ProductSet::ProductSet(std::vector<Domain> each) : domains(std::move(each)) {
  detail::Check("ProductSet").that(!domains.empty(), "the number of domains", 0, "at least 1");
}

UNNORM_INLINE ProductSet::ProductSet(Index dimension, const Domain& all)
    : ProductSet(std::vector<Domain>(std::max<Index>(dimension, 0), all)) {}

namespace detail {

/// One flag for each row of a block.
using RowFlags = std::array<bool, kBlockRows>;

/// Which rows of a block lie in a joint support. Those with a NaN do not.
template <Real Scalar>
RowFlags rows_inside(const Sphere& sphere, const Block<Scalar>& x) {
  const auto unit = static_cast<Scalar>(1 / sphere.radius);
  Scalar squares[kBlockRows] = {};
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; i < kBlockRows; ++i) squares[i] += (unit * x(i, j)) * (unit * x(i, j));
  }
  RowFlags inside{};
  for (Index i = 0; i < kBlockRows; ++i)
    inside[i] = std::abs(squares[i] - 1) <= 2 * Sphere::kTolerance;
  return inside;
}

template <Real Scalar>
RowFlags rows_inside(const Simplex& simplex, const Block<Scalar>& x) {
  const auto add = [](auto sum, auto part) {
    return part >= 0 ? sum + part : simd::broadcast(kInfinity<Scalar>);
  };
  Scalar sums[kBlockRows] = {};
  for (Index j = 0; j < x.cols(); ++j) simd::transform(sums, add, sums, x.col(j).data());
  const double tolerance = simplex.tolerance();
  RowFlags inside{};
  for (Index i = 0; i < kBlockRows; ++i) inside[i] = std::abs(sums[i] - 1) <= tolerance;
  return inside;
}

/// A symmetric matrix is positive definite if Gaussian elimination meets only positive pivots.
template <Real Scalar>
RowFlags rows_inside(const PositiveDefinite& cone, const Block<Scalar>& x) {
  Block<Scalar> rest = x;
  const auto entry = [&](Index i, Index j) { return &rest(0, cone.variable(i, j)); };
  const auto divide = [](auto a, auto b) { return a / b; };
  const auto subtract = [](auto a, auto factor, auto b) { return a - factor * b; };
  Scalar factors[kBlockRows];
  RowFlags inside{};
  inside.fill(true);
  for (Index k = 0; k < cone.order; ++k) {
    const Scalar* pivots = entry(k, k);
    for (Index i = 0; i < kBlockRows; ++i)
      inside[i] = inside[i] && pivots[i] > 0 && is_finite(pivots[i]);
    for (Index i = k + 1; i < cone.order; ++i) {
      simd::transform(factors, divide, entry(k, i), pivots);
      for (Index j = i; j < cone.order; ++j) {
        simd::transform(entry(i, j), subtract, entry(i, j), factors, entry(k, j));
      }
    }
  }
  return inside;
}

template <Real Scalar>
RowFlags rows_inside(const Permutations& orders, const Block<Scalar>& x) {
  std::vector<Index> last_row_with(x.cols(), -1);
  RowFlags inside{};
  inside.fill(true);
  for (Index i = 0; i < kBlockRows; ++i) {
    for (Index j = 0; inside[i] && j < x.cols(); ++j) {
      const double item = x(i, j) - static_cast<double>(orders.first);
      inside[i] = item >= 0 && item < static_cast<double>(x.cols()) && item == std::floor(item) &&
                  std::exchange(last_row_with[static_cast<Index>(item)], i) != i;
    }
  }
  return inside;
}

UNNORM_INLINE std::vector<Domain> domains_of(const Support& support) {
  if (const auto* product = std::get_if<ProductSet>(&support)) return product->domains;
  std::vector<Domain> domains;
  if (const auto* box = std::get_if<Box>(&support)) {
    for (Index j = 0; j < box->lower.size(); ++j) domains.push_back({box->lower[j], box->upper[j]});
  }
  return domains;
}

UNNORM_INLINE std::vector<Domain> enclosing_domains(const Support& support) {
  std::vector<Domain> domains = domains_of(support);
  if (const auto* orders = std::get_if<Permutations>(&support)) {
    const auto first = static_cast<double>(orders->first);
    domains.assign(orders->dimension,
                   Domain::integers(first, first + static_cast<double>(orders->dimension - 1)));
  } else if (const auto* cone = std::get_if<PositiveDefinite>(&support)) {
    domains.resize(cone->dimension);
    for (Index i = 0; i < cone->order; ++i) domains[cone->variable(i, i)].lower = 0;
  }
  return domains;
}

UNNORM_INLINE bool is_finite_set(const Support& support) {
  const std::vector<Domain> domains = enclosing_domains(support);
  return !domains.empty() && std::all_of(domains.begin(), domains.end(), [](const Domain& domain) {
    return is_finite(domain.size());
  });
}

UNNORM_INLINE void check_support_size(const Check& check, const Support& support, Index dimension) {
  if (!is_declared(support)) return;
  const auto size_of = [&](const auto& set) -> Index {
    if constexpr (requires { set.dimension; }) return set.dimension;
    return std::ssize(domains_of(support));
  };
  const Index size = std::visit(size_of, support);
  check.that(size == dimension, "the dimension of the support", size, dimension);
}

UNNORM_INLINE bool support_includes(const Support& outer, const Support& inner) {
  if (!is_declared(outer) || !is_declared(inner)) return !is_declared(outer);
  if (is_joint(outer)) {
    const auto equals_inner = [&]<class Set>(const Set& set) {
      if constexpr (requires { set.dimension; }) {
        return std::holds_alternative<Set>(inner) && std::get<Set>(inner) == set;
      }
      return false;
    };
    return std::visit(equals_inner, outer);
  }
  const std::vector<Domain> wide = domains_of(outer);
  const std::vector<Domain> narrow = enclosing_domains(inner);
  return std::equal(wide.begin(), wide.end(), narrow.begin(), narrow.end(),
                    [](const Domain& a, const Domain& b) { return a.includes(b); });
}

template <Real Scalar>
void mask_outside(const Support& support, const Block<Scalar>& x, Column<Scalar>& values,
                  Scalar outside) {
  const auto mask_joint = [&](const auto& set) {
    if constexpr (requires { set.dimension; }) {
      const RowFlags inside = rows_inside(set, x);
      for (Index i = 0; i < kBlockRows; ++i) values[i] = inside[i] ? values[i] : outside;
    }
  };
  std::visit(mask_joint, support);
  Index j = 0;
  for (const Domain& domain : domains_of(support)) {
    const bool holds_all = domain == Domain{};
    for (Index i = 0; !holds_all && i < kBlockRows; ++i) {
      if (!domain.contains(x(i, j))) values[i] = outside;
    }
    ++j;
  }
}

}  // namespace detail

UNNORM_INLINE std::string describe(const Support& support) {
  if (const auto* sphere = std::get_if<Sphere>(&support)) {
    return detail::text("the sphere of radius ", sphere->radius, " in ", sphere->dimension,
                        " variables");
  }
  if (const auto* simplex = std::get_if<Simplex>(&support)) {
    return detail::text("the simplex of ", simplex->dimension, " parts that sum to 1");
  }
  if (const auto* cone = std::get_if<PositiveDefinite>(&support)) {
    return detail::text("the positive definite ", cone->order, " × ", cone->order,
                        " matrices, as upper triangles row by row");
  }
  if (const auto* orders = std::get_if<Permutations>(&support)) {
    return detail::text("the permutations of ", orders->first, " to ",
                        orders->first + orders->dimension - 1);
  }
  constexpr std::size_t kLongest = 160;  // two lines of a terminal
  const std::vector<Domain> domains = detail::domains_of(support);
  std::string words = domains.empty() ? "not declared" : "";
  for (auto first = domains.begin(); first != domains.end();) {
    if (words.size() > kLongest) return words + " × …";
    const auto last = std::find_if(first, domains.end(), [&](auto& d) { return d != *first; });
    words += (words.empty() ? "" : " × ") + first->name();
    if (last - first > 1) words += detail::text("^", last - first);
    first = last;
  }
  return words;
}

}  // namespace unnorm
