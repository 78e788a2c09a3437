#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace example {

/// The value of a finite decimal number such as "-1.5e3" or Fortran's "-1.5D+03", with nothing
/// around it. One too small for a double is 0.
std::optional<double> to_double(std::string_view text);

/// The shortest text that reads back as exactly `value`.
std::string exact(double value);

/// `value` rounded to `digits` significant digits, for people to read.
std::string rounded(double value, int digits = 4);

/// Names such as "source 1", "source 2", ... for `stem` "source".
std::vector<std::string> numbered(const std::string& stem, std::ptrdiff_t count);

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);

/// `text` with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// A user's text made safe to show: valid UTF-8 without control characters, and cut short with an
/// ellipsis if it has more than `limit` characters.
std::string printable(std::string_view text, std::size_t limit = 40);

/// `printable(text)` in double quotes, for messages.
std::string in_quotes(std::string_view text);

}  // namespace example
