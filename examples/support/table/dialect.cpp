#include "support/table/dialect.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/table/cells.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool holds(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

/// Whether most of the typical records pass `test` when `separator` splits them.
template <class Test>
bool mostly(std::string_view text, char separator, Test test) {
  const std::vector<Record> rows = typical_rows(RecordReader(text, separator).take(kSampleRows));
  return 2 * std::count_if(rows.begin(), rows.end(), test) > std::ssize(rows);
}

/// Whether the separator divides a record, other than inside a cell that commas set in quotes.
bool is_split(const Record& record) {
  const auto is_torn = [](std::string_view cell) {
    return std::count(cell.begin(), cell.end(), '"') % 2 == 1 && holds(cell, ',');
  };
  return (record.cells.size() > 1 ||
          (record.text.ends_with(',') && !holds(record.cells[0], ','))) &&
         std::none_of(record.cells.begin(), record.cells.end(), is_torn);
}

/// "1,5 2,5": split at spaces, it has several numbers and no comma outside them.
bool has_spaced_decimal_commas(const Record& record) {
  const auto& cells = record.cells;
  const auto stray = [](std::string_view cell) { return holds(cell, ',') && !is_number(cell); };
  return std::count_if(cells.begin(), cells.end(), is_number) > 1 &&
         std::none_of(cells.begin(), cells.end(), stray);
}

/// Lines like "12,5" hold two whole numbers or one with a decimal comma. Two is the rule for a CSV
/// file, unless a leading zero or a header of one name speaks against it.
bool is_one_column_with_commas(std::string_view text) {
  const Record* heading = nullptr;
  bool in_data = false;
  bool leading_zero = false;
  const std::vector<Record> records = RecordReader(text, ',').take(kSampleRows);
  for (const Record& record : records) {
    if (record.is_comment) continue;
    if (!in_data && std::none_of(record.cells.begin(), record.cells.end(), is_number)) {
      heading = &record;
      continue;
    }
    in_data = true;
    if (holds(record.text, '.') || !parse_number(trimmed(record.text), ',')) return false;
    leading_zero = leading_zero || (record.cell(1).size() > 1 && record.cell(1).starts_with('0'));
  }
  if (!in_data || heading == nullptr) return leading_zero;
  if (is_split(*heading) || leading_zero) return !is_split(*heading);
  throw std::runtime_error("the lines under " + in_quotes(heading->text) +
                           " could hold two whole numbers each, or one with a decimal comma; "
                           "say which with --separator comma or --decimal comma");
}

/// Whether the `mark` in a number could separate thousands, as in "12,345".
bool could_group_thousands(std::string_view cell, char mark) {
  cell.remove_prefix(std::min(cell.find_first_of(kDigits), cell.find(mark)));
  const std::size_t position = cell.find(mark);
  return position >= 1 && position <= 3 && cell[0] != '0' && cell.size() == position + 4 &&
         cell.find_first_not_of(kDigits, position + 1) == std::string_view::npos;
}

}  // namespace

char find_separator(std::string_view text, char decimal) {
  for (const char separator : {';', '\t', '|'}) {
    if (mostly(text, separator, is_split)) return separator;
  }
  if (mostly(text, ',', is_split)) {
    if (decimal != '.' && mostly(text, ' ', has_spaced_decimal_commas)) return ' ';
    const bool quoted = mostly(text, ',', [](const Record& row) { return holds(row.text, '"'); });
    if (decimal == '.' || (decimal == ',' ? quoted : !is_one_column_with_commas(text))) return ',';
  }
  // With one column, a separator that does not occur keeps a name like "lead II" whole.
  return mostly(text, ' ', is_split) ? ' ' : ';';
}

char find_decimal_mark(const Layout& layout, char separator) {
  // The first number that settles it decides; one with the other mark is an error later on.
  std::string_view doubtful;
  std::size_t doubtful_line = 0;
  RecordReader reader(layout.body, separator, layout.first_line, layout.labelled_width);
  for (Record record; reader.next(record);) {
    if (record.is_comment) continue;
    if (separator == ',' && !holds(record.text, '"') && holds(record.text, '.')) return '.';
    for (std::size_t j = 0; j < layout.kinds.size(); ++j) {
      const std::string_view cell = record.cell(j);
      const char mark = holds(cell, ',') ? ',' : '.';
      if (layout.kinds[j] != Kind::kNumbers || !holds(cell, mark) || !is_number(cell)) continue;
      if (!could_group_thousands(cell, mark)) return mark;
      if (doubtful.empty()) {
        doubtful = cell;
        doubtful_line = record.line;
      }
    }
  }
  const char usual = separator == ';' ? ',' : '.';
  if (doubtful.empty() || holds(doubtful, usual)) return usual;
  // A semicolon that splits nothing says nothing about the writer's country.
  if (usual == ',' && layout.kinds.size() == 1) return '.';
  const std::string mark = usual == ',' ? "point" : "comma";
  throw std::runtime_error("line " + std::to_string(doubtful_line) + ": the " + mark + " in " +
                           in_quotes(doubtful) + " could mark decimals or thousands; pass " +
                           "--decimal " + mark + ", or save without thousands separators");
}

}  // namespace example::detail
