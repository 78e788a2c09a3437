#include "support/table/header.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "support/table/cells.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

/// Whether the header could lack a name for a first column of row names, as R writes tables.
bool could_lack_row_names(const Record& heading, std::span<const Record> rows,
                          const std::vector<Kind>& kinds, char separator) {
  const auto is_whole = [](const Record& row) { return is_digits(row.cells[0]); };
  return heading.cells.size() + 1 == kinds.size() && !trimmed(heading.text).ends_with(separator) &&
         (kinds[0] == Kind::kText || std::all_of(rows.begin(), rows.end(), is_whole));
}

/// Deals with names above the data that are too few for its columns.
void mend_short_header(Record& heading, std::span<const Record> rows,
                       const std::vector<Kind>& kinds, char separator) {
  const std::size_t size = heading.cells.size();
  if (heading.is_comment || size < 2 || size >= kinds.size()) return;
  const std::string_view row = trimmed(rows[0].text);
  const bool row_names = could_lack_row_names(heading, rows, kinds, separator) &&
                         !std::all_of(heading.cells.begin(), heading.cells.end(), is_unit) &&
                         (heading.text.starts_with('"') ||
                          std::all_of(heading.cells.begin(), heading.cells.end(), is_word));
  if (row_names && row.starts_with('"') && !row.ends_with('"')) {
    heading.cells.insert(heading.cells.begin(), "");
  } else if (separator == ',' && kinds.size() <= 2 * size && row.find('.') == row.npos) {
    throw std::runtime_error("line " + std::to_string(heading.line) + " has " +
                             std::to_string(size) + " names, but the rows have " +
                             std::to_string(kinds.size()) +
                             " cells; if commas also mark decimals, save with semicolons, and "
                             "otherwise pass --header or --skip with that line's number");
  } else if (row_names && kinds[0] != Kind::kText) {
    // Row names are distinct. Those that count the rows are left out under either reading.
    std::set<std::string_view> names;
    bool counts = true;
    for (const Record& named : rows) {
      names.insert(named.cells[0]);
      counts = counts && named.cells[0] == std::to_string(names.size());
    }
    if (counts && rows.size() > 3) {
      heading.cells.insert(heading.cells.begin(), "");
    } else if (names.size() == rows.size()) {
      const std::string line = std::to_string(heading.line);
      throw std::runtime_error("line " + line + " (" + in_quotes(heading.text) +
                               ") could be a title, or a header above a first column of row names; "
                               "say which with --skip " +
                               line + " or --header " + line);
    }
  }
}

/// How many different names a record gives. Units are none, and a lone number is a setting's value.
std::size_t count_names(const Record& record, std::size_t columns) {
  std::set<std::string_view> words;
  std::set<std::string_view> numbers;
  for (const std::string_view cell : std::span(record.cells).first(columns)) {
    if (is_number(cell)) numbers.insert(cell);
    if (is_word(cell) && !is_unit(cell)) words.insert(cell);
  }
  return words.size() + (numbers.size() > 1 ? numbers.size() : 0);
}

}  // namespace

const Record* find_header(std::span<Record> above, std::span<const Record> rows,
                          const std::vector<Kind>& kinds, char separator) {
  constexpr std::size_t kMostHeaderLines = 4;  // names, units and two lines of description
  const Record* header = nullptr;
  std::size_t best = 0;
  if (!above.empty()) mend_short_header(above.back(), rows, kinds, separator);
  for (const Record& record : above.last(std::min(above.size(), kMostHeaderLines))) {
    const std::size_t size = record.cells.size();
    const bool may_be_wider = separator != ' ' && !record.is_comment;
    if (size < kinds.size() || (size > kinds.size() && !may_be_wider)) continue;
    const std::size_t score = record.is_comment ? 0 : 1 + count_names(record, kinds.size());
    // Of two equals, the upper may be a title or a setting, or the lower hold rare units.
    const bool holds_units = score == best && score > 3 && header->line + 1 == record.line &&
                             std::none_of(header->cells.begin(), header->cells.end(), is_number);
    if (score >= best && !holds_units) std::tie(header, best) = std::pair(&record, score);
  }
  return header;
}

const Record& fit_given_header(Record& header, std::span<const Record> rows,
                               const std::vector<Kind>& kinds, char separator) {
  if (could_lack_row_names(header, rows, kinds, separator)) {
    header.cells.insert(header.cells.begin(), "");
  }
  return header;
}

void refuse_header(const Record& record, const std::string& doubt) {
  const std::string line = std::to_string(record.line);
  const std::string skip = record.line > 1 ? " and --skip N for any lines above the rows" : "";
  throw std::runtime_error("line " + line + " (" + in_quotes(record.text) + ") " + doubt +
                           "; say which with --header " + line + ", or with --header none" + skip);
}

}  // namespace example::detail
