#pragma once

#include <optional>
#include <string_view>

namespace example::detail {

/// The value of a cell that holds a finite number and nothing else; `decimal` is '.' or ','.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// The value of a cell with either decimal mark.
std::optional<double> any_number(std::string_view cell);

/// Whether a cell holds digits and nothing else.
bool is_digits(std::string_view cell);

/// Whether a cell is neither a number nor missing.
bool is_word(std::string_view cell);

/// Whether a cell is a number with either decimal mark.
bool is_number(std::string_view cell);

/// Whether a cell is empty, or a stand-in such as NA, NaN, inf or #DIV/0!.
bool is_missing(std::string_view cell);

/// Whether a cell was meant as a number, readable or not: "2.5", "1,234.5", "12 mV", "(3)".
bool is_quantity(std::string_view cell);

/// Whether a cell names a unit: "mV", "[s]".
bool is_unit(std::string_view cell);

/// What a column's name says about it.
enum class NameHint {
  kNone,
  kClockIfRising,  ///< "t" may be a time or a temperature; the values decide
  kNotData,        ///< "Time (s)", "ID", "label"
};

NameHint name_hint(std::string_view name);

}  // namespace example::detail
