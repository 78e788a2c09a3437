#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace example::detail {

/// A line of a table, or several if a quoted cell holds line breaks.
struct Record {
  std::size_t line = 0;                   ///< where it starts, counting from 1
  std::string_view text{};                ///< all of it, without the line end
  std::vector<std::string_view> cells{};  ///< unquoted and trimmed, without empty ones at the end
  bool is_comment = false;                ///< if so, the cells are what follows the comment mark

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

/// Splits text into records as RFC 4180 does, passing over blank rows and ruled lines.
class RecordReader {
 public:
  /// The separator ' ' stands for any run of spaces and tabs.
  /// If `labelled_width` is not 0, a line of that many cells such as "#1,5,7" is a row with a
  /// label.
  RecordReader(std::string_view text, char separator, std::size_t first_line = 1,
               std::size_t labelled_width = 0)
      : rest_(text), separator_(separator), line_(first_line), labelled_width_(labelled_width) {}

  /// Reads the next record into `record`; false at the end of the text.
  bool next(Record& record);

  /// Up to `count` further records; fewer if they are very wide.
  std::vector<Record> take(std::size_t count);

 private:
  void read_line(Record& record);
  bool is_labelled_row(const Record& comment) const;
  std::string_view read_cell(bool may_be_quoted);
  void skip_blanks();
  bool ends_cell(char c) const;

  std::string_view rest_;
  char separator_;
  std::size_t line_;
  std::size_t labelled_width_;
};

/// The text that a cell stands for: a doubled quote becomes one.
std::string cell_text(std::string_view cell);

}  // namespace example::detail
