// The value and the derivatives of each operation, on packets. See Point for a, b, c and y.
#pragma once

#include <tuple>

#include "unnorm/autodiff/rule.hpp"
#include "unnorm/autodiff/special_functions.hpp"

namespace unnorm::detail::formula {

/// 1 in every lane.
template <class P>
P one(const Point<P>&) {
  return P{} + 1;
}

/// 1 where a comparison holds, and 0 elsewhere. Conditions are stored this way.
template <class P>
P indicator(const Point<P>& at, auto holds) {
  return holds ? one(at) : P{};
}

/// A number in the precision of the point.
template <class P>
P constant(const Point<P>&, double value) {
  return simd::broadcast(simd::ScalarOf<P>(value));
}

/// Both the sine and the cosine of a.
template <class P>
std::array<P, 2> sin_cos(const Point<P>& at) {
  std::array<P, 2> both;
  simd::sin_cos(at.a, both[0], both[1]);
  return both;
}

struct Add {
  static auto value(auto at) { return at.a + at.b; }
  static auto by_a(auto at) { return one(at); }
  static auto by_b(auto at) { return one(at); }
};
struct Subtract {
  static auto value(auto at) { return at.a - at.b; }
  static auto by_a(auto at) { return one(at); }
  static auto by_b(auto at) { return -one(at); }
};
struct Multiply {
  static auto value(auto at) { return at.a * at.b; }
  static auto by_a(auto at) { return at.b; }
  static auto by_b(auto at) { return at.a; }
};
struct Divide {
  static auto value(auto at) { return at.a / at.b; }
  static auto by_a(auto at) { return 1 / at.b; }
  static auto by_b(auto at) { return -at.y / at.b; }
};

struct Less {
  static auto value(auto at) { return indicator(at, at.a < at.b); }
};
struct LessOrEqual {
  static auto value(auto at) { return indicator(at, at.a <= at.b); }
};
struct Equal {
  static auto value(auto at) { return indicator(at, at.a == at.b); }
};
struct Where {
  static auto value(auto at) { return at.a != 0 ? at.b : at.c; }
  static auto by_b(auto at) { return at.a; }
  static auto by_c(auto at) { return 1 - at.a; }
};
/// NaN if either operand is. A tie sends the derivative to a.
struct Max {
  static auto value(auto at) { return at.a >= at.b ? at.a : (at.a < at.b ? at.b : at.a + at.b); }
  static auto by_a(auto at) { return indicator(at, at.a >= at.b); }
  static auto by_b(auto at) { return indicator(at, at.a < at.b); }
};
struct Min {
  static auto value(auto at) { return at.a <= at.b ? at.a : (at.a > at.b ? at.b : at.a + at.b); }
  static auto by_a(auto at) { return indicator(at, at.a <= at.b); }
  static auto by_b(auto at) { return indicator(at, at.a > at.b); }
};
struct Sign {
  static auto value(auto at) { return at.a > 0 ? one(at) : (at.a < 0 ? -one(at) : at.a); }
};
struct Abs {
  static auto value(auto at) { return simd::abs(at.a); }
  static auto by_a(auto at) { return Sign::value(at); }
};
struct Floor {
  static auto value(auto at) { return round_down(at.a); }
};
/// The shift of a log-sum-exp: finite, and without a derivative, since the result ignores it.
struct Shift {
  static auto value(auto at) {
    return simd::abs(at.a) < constant(at, kInfinity<>) ? at.a : constant(at, 0);
  }
};

struct Sqrt {
  static auto value(auto at) { return simd::sqrt(at.a); }
  static auto by_a(auto at) { return 1 / (2 * at.y); }
};
struct Pow {
  static auto value(auto at) { return power(at.a, at.b); }
  static auto by_a(auto at) {
    // Away from 0, a division spares the second power.
    return any_lane(at.y == 0) || any_lane(at.a == 0) ? chain(at.b, power(at.a, at.b - 1))
                                                      : at.b * at.y / at.a;
  }
  static auto by_b(auto at) { return chain(at.y, simd::log(at.a)); }
};
struct Exp {
  static auto value(auto at) { return simd::exp(at.a); }
  static auto by_a(auto at) { return at.y; }
};
struct Expm1 {
  static auto value(auto at) { return simd::expm1(at.a); }
  static auto by_a(auto at) { return simd::exp(at.a); }
};
struct Log {
  static auto value(auto at) { return simd::log(at.a); }
  static auto by_a(auto at) { return 1 / at.a; }
};
struct Log1p {
  static auto value(auto at) { return simd::log1p(at.a); }
  static auto by_a(auto at) { return 1 / (1 + at.a); }
};
struct Sin {
  static auto value(auto at) { return sin_cos(at)[0]; }
  static auto by_a(auto at) { return sin_cos(at)[1]; }
};
struct Cos {
  static auto value(auto at) { return sin_cos(at)[1]; }
  static auto by_a(auto at) { return -sin_cos(at)[0]; }
};
struct Atan2 {
  static auto value(auto at) { return angle(at.a, at.b); }
  // b / (a² + b²) and −a / (a² + b²), without squares that could overflow.
  static auto by_a(auto at) { return at.b == 0 ? at.b : 1 / (at.b + at.a * (at.a / at.b)); }
  static auto by_b(auto at) { return at.a == 0 ? at.a : -1 / (at.a + at.b * (at.b / at.a)); }
};
struct Tanh {
  static auto value(auto at) { return hyperbolic_tangent(at.a); }
  static auto by_a(auto at) { return (1 - at.y) * (1 + at.y); }
};
struct Sigmoid {
  static auto value(auto at) { return simd::sigmoid(at.a, simd::exp(-simd::abs(at.a))); }
  static auto by_a(auto at) { return at.y * (1 - at.y); }
};
struct Softplus {
  static auto value(auto at) { return simd::softplus(at.a, simd::exp(-simd::abs(at.a))); }
  static auto by_a(auto at) { return Sigmoid::value(at); }
};
struct Erf {
  static auto value(auto at) { return error_function(at.a); }
  static auto by_a(auto at) {
    return constant(at, 2 * std::numbers::inv_sqrtpi) * simd::exp(-at.a * at.a);
  }
};
struct Erfc {
  static auto value(auto at) { return complementary_error_function(at.a); }
  static auto by_a(auto at) { return -Erf::by_a(at); }
};
struct Lgamma {
  static auto value(auto at) { return log_gamma(at.a); }
  static auto by_a(auto at) { return digamma(at.a); }
};

/// The formulas, in the order of their opcodes.
using All = std::tuple<Add, Subtract, Multiply, Divide, Less, LessOrEqual, Equal, Where, Max, Min,
                       Sign, Abs, Floor, Shift, Sqrt, Pow, Exp, Expm1, Log, Log1p, Sin, Cos, Atan2,
                       Tanh, Sigmoid, Softplus, Erf, Erfc, Lgamma>;
static_assert(std::tuple_size_v<All> == static_cast<int>(Op::none));

}  // namespace unnorm::detail::formula
