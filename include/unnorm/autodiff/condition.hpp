// Comparisons in a formula. Each sample of a block may take another branch, so both branches are
// computed and `where` chooses.
#pragma once

#include "unnorm/autodiff/var.hpp"

namespace unnorm {
namespace detail {

/// Makes a conversion to bool fail with advice, and only where it is used.
template <bool Allowed = false>
struct NotABool {
  operator bool() const {
    static_assert(Allowed,
                  "unnorm: if, ?:, while, std::min and std::max cannot branch on theta or x. "
                  "Write where(condition, a, b), min(a, b) or max(a, b)");
    return false;
  }
};

}  // namespace detail

/// The outcome of a comparison, for `where`. In arithmetic it counts as 1 or 0.
class Condition : public Var, public detail::NotABool<> {
 public:
  /// One that is the same for all samples.
  template <std::same_as<bool> Bool>
  Condition(Bool holds) : Var(holds) {}
  /// From a Var that is 1 or 0.
  explicit Condition(const Var& indicator) : Var(indicator) {}
};

/// `a` where the condition holds, and `b` elsewhere. The other may be NaN or infinite: it reaches
/// neither the value nor the gradient.
inline Var where(const Condition& condition, const Var& a, const Var& b) {
  if (detail::Recorder::equals(condition, 1)) return a;
  if (detail::Recorder::equals(condition, 0)) return b;
  return detail::record<detail::Op::where, Var>(condition, a, b);
}

/// Not.
inline Condition operator!(const Condition& a) {
  return Condition(1 - a);
}
/// Both.
inline Condition operator&&(const Condition& a, const Condition& b) {
  return Condition(a * b);
}
/// Both.
inline Condition operator&&(const Condition& a, bool b) {
  return a && Condition(b);
}
/// Both.
inline Condition operator&&(bool a, const Condition& b) {
  return Condition(a) && b;
}
/// Either.
inline Condition operator||(const Condition& a, const Condition& b) {
  return Condition(where(a, 1, b));
}
/// Either.
inline Condition operator||(const Condition& a, bool b) {
  return Condition(b) || a;
}
/// Either.
inline Condition operator||(bool a, const Condition& b) {
  return Condition(a) || b;
}

/// a < b
inline Condition operator<(const Var& a, const Var& b) {
  return Condition(detail::record<detail::Op::less>(a, b));
}
/// a ≤ b
inline Condition operator<=(const Var& a, const Var& b) {
  return Condition(detail::record<detail::Op::less_or_equal>(a, b));
}
/// a > b
inline Condition operator>(const Var& a, const Var& b) {
  return b < a;
}
/// a ≥ b
inline Condition operator>=(const Var& a, const Var& b) {
  return b <= a;
}
/// a = b
inline Condition operator==(const Var& a, const Var& b) {
  return Condition(detail::record<detail::Op::equal>(a, b));
}
/// a ≠ b
inline Condition operator!=(const Var& a, const Var& b) {
  return !(a == b);
}

UNNORM_MIX_WITH_NUMBERS(operator<)
UNNORM_MIX_WITH_NUMBERS(operator<=)
UNNORM_MIX_WITH_NUMBERS(operator>)
UNNORM_MIX_WITH_NUMBERS(operator>=)
UNNORM_MIX_WITH_NUMBERS(operator==)
UNNORM_MIX_WITH_NUMBERS(operator!=)

}  // namespace unnorm
