// The values that one variable can take.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/core/checks.hpp"

namespace unnorm {

/// An interval of reals, a range of integers, or a list of values. Ends are included.
struct Domain {
  double lower = -kInfinity<>;   ///< The least value, or −∞.
  double upper = kInfinity<>;    ///< The greatest value, or +∞.
  bool discrete = false;         ///< Whether Z is a sum over this variable, not an integral.
  std::vector<double> values{};  ///< The list in ascending order, if the domain is one.
  bool periodic = false;         ///< Whether the two ends of the interval are the same point.

  /// The reals from `lower` to `upper`.
  static Domain reals(double lower = -kInfinity<>, double upper = kInfinity<>) {
    detail::Check("Domain::reals").that(lower < upper, "lower", lower, "below upper, ", upper);
    return {lower, upper};
  }

  /// The angles, or times of day, from `lower` to `lower + period`, where they begin again.
  static Domain circle(double lower = -std::numbers::pi, double period = 2 * std::numbers::pi) {
    const detail::Check check("Domain::circle");
    check.positive("period", period);
    check.that(detail::is_finite(lower + period) && lower < lower + period, "lower", lower,
               "finite, and small enough that adding the period changes it");
    return {lower, lower + period, false, {}, true};
  }

  /// The integers from `lower` to `upper`.
  static Domain integers(double lower = -kInfinity<>, double upper = kInfinity<>) {
    Domain domain{std::ceil(lower), std::floor(upper), true};
    if (!(domain.lower <= domain.upper && lower < kInfinity<> && upper > -kInfinity<>)) {
      detail::Check("Domain::integers").refuse("[", lower, ", ", upper, "] holds no integer");
    }
    return domain;
  }

  /// These finite values, in any order.
  template <class Entry = double>  // as UNNORM_LAZY, and defers the Map too
  static Domain of(std::vector<double> values) {
    detail::Check("Domain::of")
        .data("values", Eigen::Map<const Vector<Entry>>(values.data(), std::ssize(values)));
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return {values.front(), values.back(), true, std::move(values)};
  }

  /// How many values there are: ∞ for an interval or an unbounded range.
  double size() const {
    if (!values.empty()) return static_cast<double>(values.size());
    return discrete ? upper - lower + 1 : kInfinity<>;
  }

  /// The k-th smallest value of a finite domain.
  double operator[](Index k) const {
    return values.empty() ? lower + static_cast<double>(k) : values[k];
  }

  /// Whether x belongs to the domain, when that is rounded to the type of x.
  template <Real Scalar>
  bool contains(Scalar x) const {
    if (!(x >= static_cast<Scalar>(lower) && x <= static_cast<Scalar>(upper))) return false;
    if (values.empty()) return !discrete || x == std::floor(x);
    return static_cast<Scalar>(values[position(x)]) == x;
  }

  /// The position in the list of the first value ≥ x, or else of the last value.
  template <Real Scalar>
  Index position(Scalar x) const {
    const auto below = [](double value, Scalar y) { return static_cast<Scalar>(value) < y; };
    return std::lower_bound(values.begin(), values.end() - 1, x, below) - values.begin();
  }

  /// Whether every value of `other` belongs to this domain too.
  UNNORM_LAZY bool includes(const Domain& other) const {
    if (other.values.empty() && values.empty()) {
      return lower <= other.lower && other.upper <= upper && (other.discrete || !discrete);
    }
    bool all = other.size() <= size();
    for (Index k = 0; all && static_cast<double>(k) < other.size(); ++k) all = contains(other[k]);
    return all;
  }

  /// The domain in the notation of sets, such as "[0, ∞)" or "{-1, 1}".
  UNNORM_LAZY std::string name() const {
    if (values.size() > 6) return detail::text(values.size(), " values in ", interval_name());
    if (periodic) return "the circle " + interval_name();
    if (values.empty()) return (discrete ? "integers in " : "") + interval_name();
    std::string list;
    for (const double value : values) list += detail::text(list.empty() ? "{" : ", ", value);
    return list + "}";
  }

  bool operator==(const Domain&) const = default;

 private:
  UNNORM_LAZY std::string interval_name() const {
    return (detail::is_finite(lower) ? detail::text("[", lower) : "(−∞") + ", " +
           (detail::is_finite(upper) ? detail::text(upper, "]") : "∞)");
  }
};

}  // namespace unnorm
