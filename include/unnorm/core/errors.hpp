// What the library throws besides std::invalid_argument, and how its messages are put together.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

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

/// The parts, streamed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

}  // namespace detail
}  // namespace unnorm
