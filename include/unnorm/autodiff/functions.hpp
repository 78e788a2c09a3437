// The functions of a formula. Call them without `std::`, and argument-dependent lookup finds them.
#pragma once

#include <cmath>

#include "unnorm/autodiff/condition.hpp"

/// Defines the function of one Var that records the opcode of the same name.
#define UNNORM_OPERATION(name)                  \
  UNNORM_LAZY Var name(const Var& a) {          \
    return detail::record<detail::Op::name>(a); \
  }

namespace unnorm {

/// |a|, whose derivative at 0 is taken as 0.
UNNORM_OPERATION(abs)
/// |a|
UNNORM_LAZY Var fabs(const Var& a) {
  return abs(a);
}
/// −1, 0 or 1.
UNNORM_OPERATION(sign)
/// The largest integer that is not above a.
UNNORM_OPERATION(floor)
/// The smallest integer that is not below a.
UNNORM_LAZY Var ceil(const Var& a) {
  return -floor(-a);
}
/// The smaller of the two.
inline Var min(const Var& a, const Var& b) {
  return detail::record<detail::Op::min>(a, b);
}
/// The larger of the two.
inline Var max(const Var& a, const Var& b) {
  return detail::record<detail::Op::max>(a, b);
}

/// a²
UNNORM_LAZY Var square(const Var& a) {
  return a * a;
}
/// √a
UNNORM_OPERATION(sqrt)
/// aᵇ. A small constant integer b becomes multiplications.
UNNORM_LAZY Var pow(const Var& a, const Var& b) {
  constexpr double kMaxMultiplied = 64;  // at most 10 products, cheaper than exp and log
  const double exponent = detail::Recorder::constant(b);
  if (detail::Recorder::equals(b, 0.5)) return sqrt(a);
  if (!detail::Recorder::is_constant(b) || exponent != std::floor(exponent) ||
      std::abs(exponent) > kMaxMultiplied) {
    return detail::record<detail::Op::pow>(a, b);
  }
  Var result = 1;
  Var factor = a;
  for (auto bits = static_cast<unsigned>(std::abs(exponent)); bits != 0; bits /= 2) {
    if (bits % 2 != 0) result *= factor;
    factor *= factor;
  }
  return exponent < 0 ? 1 / result : result;
}

/// eᵃ
UNNORM_OPERATION(exp)
/// eᵃ − 1, accurate for small a.
UNNORM_OPERATION(expm1)
/// ln a
UNNORM_OPERATION(log)
/// ln(1 + a), accurate for small a.
UNNORM_OPERATION(log1p)
/// 1 / (1 + e⁻ᵃ)
UNNORM_OPERATION(sigmoid)
/// ln(1 + eᵃ), without overflow.
UNNORM_OPERATION(softplus)

/// sin a
UNNORM_OPERATION(sin)
/// cos a
UNNORM_OPERATION(cos)
/// tan a
UNNORM_LAZY Var tan(const Var& a) {
  return sin(a) / cos(a);
}
/// The angle of the point (x, y), in [−π, π].
UNNORM_LAZY Var atan2(const Var& y, const Var& x) {
  return detail::record<detail::Op::atan2>(y, x);
}
/// arctan a
UNNORM_LAZY Var atan(const Var& a) {
  return atan2(a, Var(1));
}
/// arcsin a
UNNORM_LAZY Var asin(const Var& a) {
  return atan2(a, sqrt((1 - a) * (1 + a)));
}
/// arccos a
UNNORM_LAZY Var acos(const Var& a) {
  return atan2(sqrt((1 - a) * (1 + a)), a);
}
/// sinh a
UNNORM_LAZY Var sinh(const Var& a) {
  return (expm1(a) - expm1(-a)) / 2;
}
/// cosh a
UNNORM_LAZY Var cosh(const Var& a) {
  return (exp(a) + exp(-a)) / 2;
}
/// tanh a
UNNORM_OPERATION(tanh)

/// The error function.
UNNORM_OPERATION(erf)
/// 1 − erf a, accurate for large a.
UNNORM_OPERATION(erfc)
/// ln |Γ(a)|
UNNORM_OPERATION(lgamma)

UNNORM_MIX_WITH_NUMBERS(min)
UNNORM_MIX_WITH_NUMBERS(max)
UNNORM_MIX_WITH_NUMBERS(pow)
UNNORM_MIX_WITH_NUMBERS(atan2)

}  // namespace unnorm

#undef UNNORM_OPERATION
