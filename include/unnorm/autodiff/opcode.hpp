// The operations of a formula, as the numbers that tapes and programs hold.
#pragma once

#include <cstdint>

#include "unnorm/core/checks.hpp"

namespace unnorm {

/// The most inputs, constants and distinct operations that a recorded formula may have together.
inline constexpr Index kMaxTapeSize = 1'000'000;

namespace detail {

/// An operation. `formula::All` lists their formulas in this order; `none` stays last.
// clang-format off
enum class Op : std::uint8_t {
  add, subtract, multiply, divide, less, less_or_equal, equal, where, max, min, sign, abs, floor,
  shift, sqrt, pow, exp, expm1, log, log1p, sin, cos, atan2, tanh, sigmoid, softplus, erf, erfc,
  lgamma, none
};
// clang-format on

/// In place of a node, a column or a scalar: there is none.
inline constexpr int kNone = -1;

/// Throws for a mistake in a formula.
inline constexpr Check kFormulaCheck("autodiff_model");

}  // namespace detail
}  // namespace unnorm
