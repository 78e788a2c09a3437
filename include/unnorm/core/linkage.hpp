// The two ways to build the library. A public header `x.hpp` declares, and `x_impl.hpp` beside it
// defines. By default the first includes the second. The target unnorm::compiled defines
// UNNORM_COMPILED, which leaves that include out, and compiles the definitions once, from src/.
#pragma once

/// Marks the definition, in an `_impl.hpp`, of a function that is no template.
#ifdef UNNORM_COMPILED
#define UNNORM_INLINE
#else
#define UNNORM_INLINE inline
#endif

/// Stands in for `inline` on a function that uses Eigen's expressions, or calls one that does. As a
/// template, it is compiled only in programs that call it; as an inline function, in all of them.
#define UNNORM_LAZY template <class = void>

/// Leaves the block functions of a built-in model or noise T to unnorm::compiled, which has them
/// for each instruction set. `Any` is AnyModel or AnyNoise. Its sources define them with
/// UNNORM_HOLD.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are no expressions.
#define UNNORM_HOLD(Prefix, Any, T)                                                  \
  Prefix template auto Any<float>::hold(T<float>)->std::shared_ptr<const Interface>; \
  Prefix template auto Any<double>::hold(T<double>)->std::shared_ptr<const Interface>;
// NOLINTEND(bugprone-macro-parentheses)
#ifdef UNNORM_COMPILED
#define UNNORM_HELD_IN_LIBRARY(Any, T) UNNORM_HOLD(extern, Any, T)
#else
#define UNNORM_HELD_IN_LIBRARY(Any, T)
#endif
