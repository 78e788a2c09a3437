// What the library throws besides std::invalid_argument, and how its messages are put together.
#pragma once

#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>

#include "unnorm/core/linkage.hpp"

namespace unnorm {

/// Why a fit would mean nothing.
enum class Cause {
  other,               ///< A FitError that the library did not throw itself.
  no_overlap,          ///< The model tells the data from its contrast without error.
  no_finite_optimum,   ///< The loss keeps falling as some parameters run off to infinity.
  not_integrable,      ///< The fitted φ has no finite integral over its support.
  unknown_normalizer,  ///< The noise misses too much of the model to give ln Z.
  not_differentiable,  ///< ln φ jumps with a parameter.
  degenerate_data,     ///< Columns are constant, or functions of others.
  no_start,            ///< The loss is not finite at any start that was tried.
  precision_lost,      ///< Rounding, overflow or underflow would decide the result.
  ordered_rows,        ///< A stream's rows are not in random order.
  not_mixed,           ///< Markov chains did not reach the model, so their draws would be wrong.
};

/// Thrown for what only computing can find. What the arguments show at a glance (shapes, values
/// that are not finite or outside a support, options) throws std::invalid_argument instead.
/// The message gives the cause and the remedy.
class FitError : public std::runtime_error {
 public:
  /// From a message, and the cause that it describes.
  explicit FitError(const std::string& message, Cause cause = Cause::other)
      : std::runtime_error(message), cause_(cause) {}

  /// The cause, for code to test.
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

namespace detail {

/// A reference to anything that can be streamed, so that one function builds all messages.
struct Printable {
  template <class T>
  Printable(const T& part)
      : value(&part),
        print([](std::ostream& stream, const void* at) { stream << *static_cast<const T*>(at); }) {}
  Printable(const char* part)
      : value(part), print([](std::ostream& stream, const void* at) {
          stream << static_cast<const char*>(at);
        }) {}

  const void* value;
  void (*print)(std::ostream&, const void*);
};

/// The parts, streamed one after another in the classic locale.
UNNORM_LAZY [[gnu::noinline]] std::string joined(std::initializer_list<Printable> parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  for (const Printable& part : parts) part.print(stream, part.value);
  return stream.str();
}

/// The same of any arguments.
template <class... Parts>
std::string text(const Parts&... parts) {
  return joined({Printable(parts)...});
}

}  // namespace detail
}  // namespace unnorm
