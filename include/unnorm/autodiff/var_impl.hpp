// Records operations on the tape, and simplifies those with constants.
#pragma once

#include <cmath>
#include <utility>

#include "unnorm/autodiff/formulas.hpp"
#include "unnorm/autodiff/tape.hpp"
#include "unnorm/autodiff/var.hpp"

namespace unnorm {
namespace detail {

template <Op Code>
const Rule& rule_of() {
  using Formula = std::tuple_element_t<static_cast<int>(Code), formula::All>;
  static constexpr Rule kRule{Code, kernels_of<Formula, float>(), kernels_of<Formula, double>()};
  return kRule;
}

template <class Lazy>
const Rule& rule_by_code(Op op) {
  static constexpr auto kRules = []<int... Code>(std::integer_sequence<int, Code...>) {
    return std::array{&rule_of<static_cast<Op>(Code)>...};
  }
  (std::make_integer_sequence<std::enable_if_t<std::is_void_v<Lazy>, int>,
                              static_cast<int>(Op::none)>{});
  return kRules[static_cast<int>(op)]();
}

UNNORM_INLINE Var Recorder::variable(std::shared_ptr<Tape> tape, int node) {
  Var result;
  result.tape_ = std::move(tape);
  result.node_ = node;
  return result;
}

UNNORM_INLINE int Recorder::node(Tape& tape, const Var& value) {
  if (!value.tape_) return tape.constant(value.constant_);
  if (value.tape_.get() == &tape) return value.node_;
  kFormulaCheck.refuse("the formula uses a Var that was kept from another model's formula");
}

UNNORM_INLINE bool Recorder::uses_theta_alone(const Var& value) {
  return value.tape_ && !(*value.tape_)[value.node_].uses_x;
}

[[gnu::noinline]] UNNORM_INLINE Var Recorder::apply(const Rule& rule,
                                                    std::initializer_list<const Var*> operands) {
  std::shared_ptr<Tape> tape;
  std::array<double, kMaxOperands> constants{};
  for (int k = 0; const Var* operand : operands) {
    if (operand->tape_) tape = operand->tape_;
    constants[k++] = operand->constant_;
  }
  if (!tape) {
    std::array<double, kMaxOperands> slopes{};
    return rule.evaluate(constants, slopes);
  }
  std::array<int, kMaxOperands> nodes{kNone, kNone, kNone};
  for (int k = 0; const Var* operand : operands) nodes[k++] = node(*tape, *operand);
  return variable(tape, tape->operation(rule, nodes));
}

}  // namespace detail

[[gnu::noinline]] UNNORM_INLINE Var operator+(const Var& a, const Var& b) {
  if (detail::Recorder::equals(a, 0)) return b;
  if (detail::Recorder::equals(b, 0)) return a;
  return detail::record<detail::Op::add>(a, b);
}

[[gnu::noinline]] UNNORM_INLINE Var operator*(const Var& a, const Var& b) {
  if (detail::Recorder::equals(a, 0) || detail::Recorder::equals(b, 1)) return a;
  if (detail::Recorder::equals(b, 0) || detail::Recorder::equals(a, 1)) return b;
  return detail::record<detail::Op::multiply>(a, b);
}

[[gnu::noinline]] UNNORM_INLINE Var operator-(const Var& a, const Var& b) {
  return detail::Recorder::equals(b, 0) ? a : detail::record<detail::Op::subtract>(a, b);
}

[[gnu::noinline]] UNNORM_INLINE Var operator/(const Var& a, const Var& b) {
  using detail::Recorder;
  // A reciprocal that all samples share is taken once; of a constant, only if it is exact, so that
  // integers divide into integers.
  int exponent = 0;
  const bool exact = Recorder::is_constant(b) && std::isnormal(Recorder::constant(b)) &&
                     std::abs(std::frexp(Recorder::constant(b), &exponent)) == 0.5;
  if (exact || (Recorder::uses_theta_alone(b) && !Recorder::uses_theta_alone(a))) {
    return a * detail::record<detail::Op::divide>(Var(1), b);
  }
  return detail::record<detail::Op::divide>(a, b);
}

}  // namespace unnorm
