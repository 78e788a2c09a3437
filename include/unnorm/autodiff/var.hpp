// The numbers that a user's formula computes with, and their arithmetic.
#pragma once

#include <initializer_list>
#include <memory>
#include <type_traits>

#include "unnorm/autodiff/opcode.hpp"

namespace unnorm {
namespace detail {

/// A plain number, which a formula takes as a constant.
template <class T>
concept Number = std::is_arithmetic_v<T>;

/// Makes a conversion to a plain number fail with advice, and only where it is used.
template <bool Allowed = false>
struct NotANumber {
  operator double() const {
    static_assert(Allowed,
                  "unnorm: theta and x are recorded, so they have no plain value. Write cos(x[0]), "
                  "not std::cos(x[0]), and declare results as auto or unnorm::Var, not double");
    return 0;
  }
};

struct Recorder;
struct Rule;
class Tape;

}  // namespace detail

/// A number in a formula: a constant, or anything computed from θ and x. Computing with it records
/// the operation, to be run later on blocks of samples.
class Var : public detail::NotANumber<> {
 public:
  /// Zero.
  Var() = default;
  /// A constant.
  template <detail::Number T>
  Var(T constant) : constant_(static_cast<double>(constant)) {}

 private:
  friend detail::Recorder;

  std::shared_ptr<detail::Tape> tape_;  // null for a constant
  int node_ = detail::kNone;
  double constant_ = 0;
};

namespace detail {

/// The link between a Var and its tape.
struct Recorder {
  static Var variable(std::shared_ptr<Tape> tape, int node);
  static int node(Tape& tape, const Var& value);

  static bool is_constant(const Var& value) { return !value.tape_; }
  static double constant(const Var& value) { return value.constant_; }
  static bool equals(const Var& value, double number) {
    return is_constant(value) && value.constant_ == number;
  }
  static bool uses_theta_alone(const Var& value);

  /// Records an operation or, if all operands are constants, computes it.
  static Var apply(const Rule& rule, std::initializer_list<const Var*> operands);
};

/// The rule of an operation. A header-only program compiles only those that it names here.
template <Op Code>
const Rule& rule_of();
/// The same from a table of all operations.
UNNORM_LAZY const Rule& rule_by_code(Op op);

/// Whichever of the two leaves the least to compile.
template <Op Code>
const Rule& rule_for() {
#ifdef UNNORM_COMPILED
  return rule_by_code(Code);
#else
  return rule_of<Code>();
#endif
}

/// Records an operation on these operands.
template <Op Code, class... Operands>
Var record(const Operands&... operands) {
  return Recorder::apply(rule_for<Code>(), {&operands...});
}

}  // namespace detail

/// a + b
Var operator+(const Var& a, const Var& b);

/// a · b. The constant 0 times anything is 0.
Var operator*(const Var& a, const Var& b);

/// −a
inline Var operator-(const Var& a) {
  return Var(-1) * a;
}

/// a
inline Var operator+(const Var& a) {
  return a;
}

/// a − b
Var operator-(const Var& a, const Var& b);

/// a / b
Var operator/(const Var& a, const Var& b);

/// Lets either operand of a function of two Vars be a plain number. Without exact matches, such a
/// call would be ambiguous with the built-in one.
#define UNNORM_MIX_WITH_NUMBERS(function)                                      \
  auto function(const std::derived_from<Var> auto& a, detail::Number auto b) { \
    return function(a, Var(b));                                                \
  }                                                                            \
  auto function(detail::Number auto a, const std::derived_from<Var> auto& b) { \
    return function(Var(a), b);                                                \
  }

UNNORM_MIX_WITH_NUMBERS(operator+)
UNNORM_MIX_WITH_NUMBERS(operator-)
UNNORM_MIX_WITH_NUMBERS(operator*)
UNNORM_MIX_WITH_NUMBERS(operator/)

/// a = a + b
inline Var& operator+=(Var& a, const Var& b) {
  return a = a + b;
}
/// a = a − b
inline Var& operator-=(Var& a, const Var& b) {
  return a = a - b;
}
/// a = a · b
inline Var& operator*=(Var& a, const Var& b) {
  return a = a * b;
}
/// a = a / b
inline Var& operator/=(Var& a, const Var& b) {
  return a = a / b;
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/autodiff/var_impl.hpp"
#endif
