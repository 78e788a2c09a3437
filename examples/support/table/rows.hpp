#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "support/table/layout.hpp"

namespace example::detail {

/// The most lines of totals and remarks below a table.
inline constexpr std::size_t kMostFooters = 10;

/// How to read a table's body. Columns count from 0.
struct Plan {
  char separator = ',';
  char decimal = '.';
  bool finds_footers = true;           ///< false if the user has said where the rows end
  std::vector<std::size_t> numbers{};  ///< the columns to read as numbers
  std::vector<std::size_t> texts{};    ///< the columns to keep as text
  std::vector<std::size_t> blanks{};   ///< the columns in which a number would be overlooked
};

/// A table's body.
struct Rows {
  std::vector<double> numbers{};                  ///< row by row
  std::vector<std::vector<std::string>> texts{};  ///< column by column
  std::vector<std::size_t> lines{};               ///< each row's line in the file
  std::vector<std::string> notes{};               ///< what was passed over
};

/// Reads every row. Throws, with line and column, at the first cell that is missing or unreadable.
Rows read_rows(const Layout& layout, const Plan& plan);

}  // namespace example::detail
