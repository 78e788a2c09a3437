#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/table/records.hpp"

namespace example::detail {

/// How many records at the top of a file decide how it is read.
inline constexpr std::size_t kSampleRows = 1000;

/// What a column holds.
enum class Kind { kNumbers, kText, kEmpty };

/// Where a table's rows begin, and what its columns are.
struct Layout {
  std::string_view body{};           ///< the text from the first row of data on
  std::size_t first_line = 0;        ///< the line of that row
  std::size_t labelled_width = 0;    ///< as RecordReader takes it
  std::vector<Kind> kinds{};         ///< one for each column
  std::vector<std::string> names{};  ///< one for each column; empty where the file gives none
  std::vector<std::string> notes{};  ///< what was passed over
};

/// The later half of the records with a digit in them, which titles and headers do not reach.
std::vector<Record> typical_rows(std::vector<Record> records);

/// What the user says of the header. A positive number is its line.
inline constexpr std::ptrdiff_t kFindHeader = -1, kNoHeader = 0;

/// Finds the header and the first row of data, below any titles, comments and units. `text` begins
/// on line `first_line` of its file.
Layout find_layout(std::string_view text, char separator, std::size_t first_line,
                   std::ptrdiff_t header_line);

/// Such as `column 3 ("Fz")`, for messages; `column` counts from 0.
std::string describe_column(const Layout& layout, std::size_t column);

}  // namespace example::detail
