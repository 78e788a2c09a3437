// The constructors of supports, and what is asked of any support.
#pragma once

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

UNNORM_INLINE std::vector<Domain> domains_of(const Support& support) {
  if (const auto* product = std::get_if<ProductSet>(&support)) return product->domains;
  std::vector<Domain> domains;
  if (const auto* box = std::get_if<Box>(&support)) {
    for (Index j = 0; j < box->lower.size(); ++j) domains.push_back({box->lower[j], box->upper[j]});
  }
  return domains;
}

UNNORM_INLINE bool is_finite_set(const Support& support) {
  const std::vector<Domain> domains = domains_of(support);
  return !domains.empty() && std::all_of(domains.begin(), domains.end(), [](const Domain& domain) {
    return is_finite(domain.size());
  });
}

UNNORM_INLINE void check_support_size(const Check& check, const Support& support, Index dimension) {
  if (!is_declared(support)) return;
  const auto* sphere = std::get_if<Sphere>(&support);
  const Index size = sphere != nullptr ? sphere->dimension : std::ssize(domains_of(support));
  check.that(size == dimension, "the dimension of the support", size, dimension);
}

UNNORM_INLINE bool support_includes(const Support& outer, const Support& inner) {
  if (!is_declared(outer) || !is_declared(inner)) return !is_declared(outer);
  const auto* outer_sphere = std::get_if<Sphere>(&outer);
  const auto* inner_sphere = std::get_if<Sphere>(&inner);
  if (outer_sphere != nullptr || inner_sphere != nullptr) {
    return outer_sphere != nullptr && inner_sphere != nullptr &&
           outer_sphere->radius == inner_sphere->radius;
  }
  const std::vector<Domain> wide = domains_of(outer);
  const std::vector<Domain> narrow = domains_of(inner);
  return std::equal(wide.begin(), wide.end(), narrow.begin(),
                    [](const Domain& a, const Domain& b) { return a.includes(b); });
}

template <Real Scalar>
void mask_outside(const Support& support, const Block<Scalar>& x, Column<Scalar>& values,
                  Scalar outside) {
  if (const auto* sphere = std::get_if<Sphere>(&support)) {
    const auto unit = static_cast<Scalar>(1 / sphere->radius);
    Scalar squares[kBlockRows] = {};
    for (Index j = 0; j < x.cols(); ++j) {
      for (Index i = 0; i < kBlockRows; ++i) squares[i] += (unit * x(i, j)) * (unit * x(i, j));
    }
    for (Index i = 0; i < kBlockRows; ++i) {
      if (!(std::abs(squares[i] - 1) <= 2 * Sphere::kTolerance)) values[i] = outside;
    }
  }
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
