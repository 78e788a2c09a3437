#include "support/table/rows.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/table.hpp"
#include "support/table/cells.hpp"
#include "support/table/footer.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

[[noreturn]] void refuse_cell(const Layout& layout, std::size_t line, std::size_t column,
                              const std::string& cause) {
  throw std::runtime_error(
      "line " + std::to_string(line) + ", " + describe_column(layout, column) + ": " + cause +
      (line == layout.first_line ? "; if the rows begin further down, pass --header or --skip"
                                 : ""));
}

std::string why_unreadable(std::string_view cell, char decimal) {
  if (cell.empty()) return "the value is missing";
  if (is_missing(cell)) return in_quotes(cell) + " is a missing or infinite value";
  if (is_number(cell)) {
    return in_quotes(cell) + " does not fit the file's decimal " +
           (decimal == ',' ? "commas" : "points") + "; use one mark and no thousands separators";
  }
  return in_quotes(cell) + " is not a number" +
         (is_quantity(cell) ? "; write it without units or thousands separators" : "");
}

void append_row(const Record& record, const Layout& layout, const Plan& plan, Rows& rows) {
  if (record.cells.size() > layout.kinds.size()) {
    refuse_cell(layout, record.line, record.cells.size() - 1,
                "found " + in_quotes(record.cells.back()) + ", but the other rows end at column " +
                    std::to_string(layout.kinds.size()));
  }
  if (rows.numbers.size() + plan.numbers.size() > kMaxTableValues) {
    throw std::runtime_error("the table has more than the limit of " +
                             std::to_string(kMaxTableValues) + " numbers");
  }
  for (const std::size_t j : plan.numbers) {
    const std::optional<double> value = parse_number(record.cell(j), plan.decimal);
    if (!value) refuse_cell(layout, record.line, j, why_unreadable(record.cell(j), plan.decimal));
    rows.numbers.push_back(*value);
  }
  for (const std::size_t j : plan.blanks) {
    if (is_number(record.cell(j)))
      refuse_cell(layout, layout.first_line, j, "the value is missing");
  }
  for (std::size_t k = 0; k < plan.texts.size(); ++k) {
    std::string text = cell_text(record.cell(plan.texts[k]));
    // Outputs have decimal points throughout.
    if (plan.decimal == ',' && is_number(text)) std::replace(text.begin(), text.end(), ',', '.');
    rows.texts[k].push_back(std::move(text));
  }
  rows.lines.push_back(record.line);
}

}  // namespace

Rows read_rows(const Layout& layout, const Plan& plan) {
  Rows rows;
  rows.texts.resize(plan.texts.size());
  const std::size_t lines = 1 + std::count(layout.body.begin(), layout.body.end(), '\n');
  rows.numbers.reserve(
      std::min({lines * plan.numbers.size(), layout.body.size() / 2 + 1, kMaxTableValues}));

  std::vector<Record> footers;  // They are rows after all if another row follows.
  std::size_t comments = 0;
  RecordReader reader(layout.body, plan.separator, layout.first_line, layout.labelled_width);
  for (Record record; reader.next(record);) {
    if (record.is_comment) {
      ++comments;
    } else if (plan.finds_footers && !rows.lines.empty() && footers.size() < kMostFooters &&
               could_be_footer(record, layout)) {
      footers.push_back(record);
    } else {
      for (const Record& footer : footers) append_row(footer, layout, plan, rows);
      footers.clear();
      append_row(record, layout, plan, rows);
    }
  }
  if (!are_footers(footers, rows, layout, plan)) {
    for (const Record& footer : footers) append_row(footer, layout, plan, rows);
    footers.clear();
  }
  if (plan.finds_footers) refuse_summaries(rows, plan);
  if (comments > 0) {
    rows.notes.push_back("skipped " + std::to_string(comments) + " comment line" +
                         (comments > 1 ? "s" : "") + " among the rows");
  }
  for (const Record& footer : footers) {
    rows.notes.push_back("skipped line " + std::to_string(footer.line) + " (" +
                         in_quotes(footer.text) + ") below the data");
  }
  return rows;
}

}  // namespace example::detail
