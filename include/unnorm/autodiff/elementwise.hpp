// Operations on each entry of a vector in a formula, as in tanh(W * x + b).
#pragma once

#include "unnorm/autodiff/linear_algebra.hpp"

#define UNNORM_FOR_EACH_ENTRY(function)                           \
  template <detail::Recorded V>                                   \
  auto function(const V& v) {                                     \
    return v.unaryExpr([](const Var& a) { return function(a); }); \
  }

namespace unnorm {
namespace detail {

/// Eigen only asserts this, and an optimised build would read past the shorter operand.
inline void check_same_shape(const auto& a, const auto& b) {
  if (a.rows() == b.rows() && a.cols() == b.cols()) return;
  kFormulaCheck.refuse("the formula adds or subtracts a ", a.rows(), " × ", a.cols(), " and a ",
                       b.rows(), " × ", b.cols(), " matrix, but their shapes must agree");
}

}  // namespace detail

/// a + b, for vectors or matrices of the same shape.
template <class A, class B>
requires detail::RecordedPair<A, B>
auto operator+(const A& a, const B& b) {
  detail::check_same_shape(a, b);
  return a.binaryExpr(b, [](const Var& left, const Var& right) { return left + right; });
}

/// a − b, for vectors or matrices of the same shape.
template <class A, class B>
requires detail::RecordedPair<A, B>
auto operator-(const A& a, const B& b) {
  detail::check_same_shape(a, b);
  return a.binaryExpr(b, [](const Var& left, const Var& right) { return left - right; });
}

UNNORM_FOR_EACH_ENTRY(abs)
UNNORM_FOR_EACH_ENTRY(square)
UNNORM_FOR_EACH_ENTRY(sqrt)
UNNORM_FOR_EACH_ENTRY(exp)
UNNORM_FOR_EACH_ENTRY(expm1)
UNNORM_FOR_EACH_ENTRY(log)
UNNORM_FOR_EACH_ENTRY(log1p)
UNNORM_FOR_EACH_ENTRY(sigmoid)
UNNORM_FOR_EACH_ENTRY(softplus)
UNNORM_FOR_EACH_ENTRY(sin)
UNNORM_FOR_EACH_ENTRY(cos)
UNNORM_FOR_EACH_ENTRY(tanh)
UNNORM_FOR_EACH_ENTRY(erf)
UNNORM_FOR_EACH_ENTRY(lgamma)

}  // namespace unnorm

#undef UNNORM_FOR_EACH_ENTRY
