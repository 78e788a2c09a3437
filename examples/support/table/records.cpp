#include "support/table/records.hpp"

#include <algorithm>

#include "support/table/cells.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

/// The length of the comment mark that begins `text`, or 0.
std::size_t comment_mark(std::string_view text) {
  if (text.starts_with("//")) return 2;
  if (!text.starts_with('#') && !text.starts_with('%')) return 0;
  // A spreadsheet's #N/A in the first column must not hide its row.
  return is_missing(text.substr(0, text.find_first_of(",;| \t\r\n"))) ? 0 : 1;
}

/// Whether a record only draws a line, such as "-----,-----" or Markdown's "|:--|--:|".
bool is_rule(std::string_view text) {
  if (text.starts_with("```")) return true;
  const auto holds = [&](std::string_view part) { return text.find(part) != text.npos; };
  // Two dashes alone stand for a missing value.
  return text.find_first_not_of("-=_*+:|,; \t\"") == text.npos &&
         (holds("---") || holds("==") || (holds("--") && text.find_first_of("|:+") != text.npos));
}

}  // namespace

bool RecordReader::next(Record& record) {
  while (!rest_.empty()) {
    read_line(record);
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (!record.cells.empty() && !is_rule(record.text)) return true;
  }
  return false;
}

std::vector<Record> RecordReader::take(std::size_t count) {
  constexpr std::size_t kEnoughCells = 200'000;
  constexpr std::size_t kEnoughRecords = 20;
  std::vector<Record> records;
  std::size_t cells = 0;
  for (Record record; count > 0 && next(record);) {
    records.push_back(record);
    if (record.is_comment) continue;
    --count;
    cells += record.cells.size();
    if (cells > kEnoughCells && records.size() >= kEnoughRecords) break;
  }
  return records;
}

void RecordReader::read_line(Record& record) {
  const char* start = rest_.data();
  record.line = line_;
  record.cells.clear();
  skip_blanks();
  const std::size_t mark = comment_mark(rest_);
  record.is_comment = mark > 0;
  rest_.remove_prefix(mark);
  while (true) {
    record.cells.push_back(read_cell(!record.is_comment));
    if (rest_.empty() || is_line_end(rest_[0])) break;
    rest_.remove_prefix(1);
  }
  record.text = {start, rest_.data()};
  if (record.is_comment && is_labelled_row(record)) {
    record.is_comment = false;
    record.cells[0] = {record.cells[0].data() - mark, record.cells[0].size() + mark};
  }
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++line_;
}

bool RecordReader::is_labelled_row(const Record& comment) const {
  const std::vector<std::string_view>& cells = comment.cells;
  if (labelled_width_ == 0 || cells.size() < labelled_width_) return false;
  const std::string_view text = trimmed(comment.text);
  const auto beyond = cells.begin() + static_cast<std::ptrdiff_t>(labelled_width_);
  return cells[0].data() == text.data() + comment_mark(text) &&  // no space follows the mark
         std::any_of(cells.begin() + 1, beyond, is_number) &&
         std::all_of(beyond, cells.end(), [](std::string_view cell) { return cell.empty(); });
}

std::string_view RecordReader::read_cell(bool may_be_quoted) {
  skip_blanks();
  if (may_be_quoted && rest_.starts_with('"')) {
    std::size_t close = rest_.find('"', 1);
    while (close < rest_.size() - 1 && rest_[close + 1] == '"') close = rest_.find('"', close + 2);
    std::size_t end = close == std::string_view::npos ? close : close + 1;
    while (end < rest_.size() && rest_[end] == ' ' && separator_ != ' ') ++end;
    // Otherwise the quote is an ordinary character, as in a title.
    if (end == rest_.size() || (end < rest_.size() && ends_cell(rest_[end]))) {
      const std::string_view cell = rest_.substr(1, close - 1);
      line_ += std::count(cell.begin(), cell.end(), '\n');
      rest_.remove_prefix(end);
      return trimmed(cell);
    }
  }
  std::size_t end = 0;
  while (end < rest_.size() && !ends_cell(rest_[end])) ++end;
  const std::string_view cell = rest_.substr(0, end);
  rest_.remove_prefix(end);
  return trimmed(cell);
}

void RecordReader::skip_blanks() {
  while (rest_.starts_with(' ') || (separator_ != '\t' && rest_.starts_with('\t'))) {
    rest_.remove_prefix(1);
  }
}

bool RecordReader::ends_cell(char c) const {
  return c == separator_ || is_line_end(c) || (separator_ == ' ' && c == '\t');
}

std::string cell_text(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    text += cell[i];
    if (cell.substr(i).starts_with("\"\"")) ++i;
  }
  return text;
}

}  // namespace example::detail
