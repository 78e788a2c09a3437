#include "support/table/layout.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <stdexcept>
#include <utility>

#include "support/table/cells.hpp"
#include "support/table/header.hpp"
#include "support/table/numeric_header.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

using Kinds = std::vector<Kind>;

/// Each column's kind by the majority of its cells, so that a bad cell is reported, not obeyed.
Kinds column_kinds(const std::vector<Record>& rows) {
  std::map<std::size_t, int> widths;
  for (const Record& row : rows) ++widths[row.cells.size()];
  std::size_t width = 0;
  int most = 0;
  for (const auto& [size, count] : widths) {
    if (count >= most) std::tie(width, most) = std::pair(size, count);
  }
  Kinds kinds(width);
  for (std::size_t j = 0; j < width; ++j) {
    int numbers = 0;
    int words = 0;
    bool blank = true;
    for (const Record& row : rows) {
      blank = blank && row.cell(j).empty();
      if (!is_missing(row.cell(j))) ++(is_quantity(row.cell(j)) ? numbers : words);
    }
    kinds[j] = words > numbers ? Kind::kText : blank ? Kind::kEmpty : Kind::kNumbers;
  }
  return kinds;
}

/// Whether a record is a row of data, even a damaged one, rather than a title, setting or header.
bool is_data(const Record& record, const Kinds& kinds) {
  if (record.is_comment) return false;
  if (record.cells.size() < kinds.size() && is_word(record.cells[0]) && kinds[0] != Kind::kText) {
    return false;  // "Sampling rate, 250"
  }
  int numbers = 0;
  int words = 0;
  for (std::size_t j = 0; j < std::min(kinds.size(), record.cells.size()); ++j) {
    const std::string_view cell = record.cells[j];
    if (kinds[j] != Kind::kNumbers || cell.empty()) continue;
    ++((is_missing(cell) && !is_unit(cell)) || is_quantity(cell) ? numbers : words);
  }
  return numbers > 0 && numbers >= words;
}

/// The index of the first row of data; `records.size()` if there is none.
std::size_t first_data_row(const std::vector<Record>& records, const Kinds& kinds) {
  const auto data = [&](const Record& record) { return is_data(record, kinds); };
  const auto names_all = [&](const Record& record) {
    return !record.is_comment && record.cells.size() >= std::max<std::size_t>(kinds.size(), 2) &&
           std::all_of(record.cells.begin(), record.cells.end(), is_word) && !data(record);
  };
  auto first = std::find_if(records.begin(), records.end(), data);
  if (first == records.end()) return records.size();
  // Settings such as "Rate, 250" can pass for data, but a header follows them.
  const bool labelled = kinds[0] == Kind::kText;
  bool headed = std::any_of(records.begin(), first, names_all);
  for (auto row = first; row != records.end() && (row->is_comment || is_word(row->cells[0]));
       ++row) {
    if (labelled && (headed || row - first >= records.end() - row)) break;
    if (!names_all(*row) || std::none_of(row, records.end(), data)) continue;
    const auto like_a_row = [](const Record& r) {
      return std::count_if(r.cells.begin(), r.cells.end(), is_number) > 1;
    };
    if (labelled && row > first && std::all_of(first, row, like_a_row)) {
      refuse_header(*row, "could be the header, or a row whose numbers are unreadable");
    }
    first = std::find_if(row, records.end(), data);
    headed = true;
  }
  if (!headed && is_numeric_header({first, records.end()})) {
    first = std::find_if(first + 1, records.end(), data);
  }
  return first - records.begin();
}

/// Whether lines such as "#1,5,7" are rows. They are if rows begin with a label; before a number or
/// a date, the mark takes a row out of the table.
bool marks_can_be_labels(const std::vector<Record>& rows, const Kinds& kinds) {
  const auto is_label = [](const Record& row) {
    return is_word(row.cells[0]) && !is_digits(row.cells[0].substr(0, 2));
  };
  return kinds.size() > 1 && kinds[0] == Kind::kText &&
         std::any_of(rows.begin(), rows.end(), is_label);
}

}  // namespace

std::vector<Record> typical_rows(std::vector<Record> records) {
  std::erase_if(records, [](const Record& record) {
    return record.is_comment || record.text.find_first_of("0123456789") == std::string_view::npos;
  });
  // Of a handful of rows, one bad one must not be the majority.
  const std::size_t kept =
      std::max<std::size_t>((records.size() + 1) / 2, records.size() > 3 ? 3 : 1);
  records.erase(records.begin(), records.end() - std::min(kept, records.size()));
  return records;
}

Layout find_layout(std::string_view text, char separator, std::size_t first_line,
                   std::ptrdiff_t header_line) {
  Layout layout;
  std::vector<Record> records = RecordReader(text, separator, first_line).take(kSampleRows);
  const std::vector<Record> sample = typical_rows(records);
  const Kinds typical = column_kinds(sample);
  if (marks_can_be_labels(sample, typical)) {
    layout.labelled_width = typical.size();
    records = RecordReader(text, separator, first_line, typical.size()).take(kSampleRows);
  }
  const bool given = header_line > 0;
  if (given && (records.empty() || std::cmp_not_equal(records[0].line, header_line))) {
    throw std::runtime_error("--header is " + std::to_string(header_line) +
                             ", but that line holds no names");
  }
  const auto begins_data = [&](const Record& r) {
    return given ? is_data(r, typical) : !r.is_comment;
  };
  std::size_t first = header_line == kFindHeader ? first_data_row(records, typical)
                                                 : std::find_if(records.begin() + (given ? 1 : 0),
                                                                records.end(), begins_data) -
                                                       records.begin();
  if (first == records.size()) {
    const bool commented = !records.empty() && records.back().is_comment;
    throw std::runtime_error(
        std::string("found no rows of numbers") +
        (commented
             ? "; a line that begins with #, % or // is a comment, unless its first cell is quoted"
             : ""));
  }

  std::vector<Record> rows(records.begin() + first, records.end());
  std::erase_if(rows, [](const Record& record) { return record.is_comment; });
  layout.kinds = column_kinds(rows);
  const Record* header = nullptr;
  if (given) {
    header = &fit_given_header(records[0], rows, layout.kinds, separator);
  } else if (header_line == kFindHeader) {
    header = find_header({records.data(), first}, rows, layout.kinds, separator);
  }
  if (header != nullptr) {
    // Under the header, a line that begins with a number is a row, however damaged.
    const auto is_row = [](const Record& r) { return !r.is_comment && is_number(r.cells[0]); };
    const auto below = records.begin() + (header - records.data()) + 1;
    first = std::find_if(below, records.begin() + first, is_row) - records.begin();
    layout.kinds.resize(std::max(layout.kinds.size(), header->cells.size()), Kind::kEmpty);
    for (const std::string_view cell : header->cells) layout.names.push_back(cell_text(cell));
    if (!given && is_quantity(header->cells.back())) {
      layout.notes.push_back("took line " + std::to_string(header->line) + " as the header");
    }
  } else if (header_line == kFindHeader && could_be_header(rows, layout.kinds)) {
    refuse_header(rows[0], "could be the header or the first row");
  }
  layout.names.resize(layout.kinds.size());
  layout.body = text.substr(records[first].text.data() - text.data());
  layout.first_line = records[first].line;

  const std::span above(records.data(), first);
  const auto is_skipped = [&](const Record& r) { return !r.is_comment && &r != header; };
  if (const auto count = std::count_if(above.begin(), above.end(), is_skipped); count > 0) {
    const Record& skipped = *std::find_if(above.begin(), above.end(), is_skipped);
    layout.notes.push_back(
        "skipped line " + std::to_string(skipped.line) + " (" + in_quotes(skipped.text) + ")" +
        (count > 1 ? " and " + std::to_string(count - 1) + " more" : "") + " above the data");
  }
  return layout;
}

std::string describe_column(const Layout& layout, std::size_t column) {
  const bool named = column < layout.names.size() && !layout.names[column].empty();
  return "column " + std::to_string(column + 1) +
         (named ? " (" + in_quotes(layout.names[column]) + ")" : "");
}

}  // namespace example::detail
