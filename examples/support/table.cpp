#include "support/table.hpp"
#include "unnorm/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iostream>
#include <map>
#include <numeric>
#include <stdexcept>

#include "support/file.hpp"
#include "support/table/cells.hpp"
#include "support/table/columns.hpp"
#include "support/table/dialect.hpp"
#include "support/table/rows.hpp"
#include "support/text.hpp"

namespace example {
namespace detail {
namespace {

/// The character that an option gives by name or as itself; 0 if the option is empty.
char chosen_mark(const std::string& option, const std::string& value,
                 const std::map<std::string, char>& marks) {
  if (value.empty()) return 0;
  std::string names;
  for (const auto& [name, mark] : marks) {
    if (lower_case(value) == name || value == std::string(1, mark)) return mark;
    names += (names.empty() ? "" : ", ") + name;
  }
  throw std::runtime_error(option + " is " + in_quotes(value) + ", but must be one of " + names);
}

/// The number of lines that an option gives; `absent` if the option is empty.
std::ptrdiff_t line_count(const std::string& option, const std::string& value, int absent) {
  if (value.empty()) return absent;
  int count = 0;
  if (!is_digits(value) ||
      std::from_chars(value.data(), value.data() + value.size(), count).ec != std::errc()) {
    throw std::runtime_error(option + " is " + in_quotes(value) + ", but must be a whole number");
  }
  return count;
}

/// The text without its first `top` lines, and without its last `end` lines that are not blank.
std::string_view without_lines(std::string_view text, std::ptrdiff_t top, std::ptrdiff_t end) {
  for (; top > 0 && !text.empty(); --top) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  for (; end > 0 && !text.empty(); --end) {
    text = text.substr(0, text.find_last_not_of("\r\n\t ,;") + 1);
    text = text.substr(0, text.find_last_of("\r\n") + 1);
  }
  return text;
}

/// The text without a byte-order mark, and with Excel's line "sep=;" blanked.
std::string_view table_text(std::string_view text, char& separator) {
  if (text.find('\0') != std::string_view::npos) {
    throw std::runtime_error("this is not UTF-8 text (UTF-16, or a workbook?); save as CSV UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    if (separator == 0) separator = text[4];
    text.remove_prefix(5);
  }
  return text;
}

bool is_known_data(const TableOptions& options, const std::string& name) {
  return options.data.contains(lower_case(name));
}

/// Sorts the columns by their names and kinds, or as the user picked them.
void plan_columns(const TableOptions& options, Layout& layout, Plan& plan) {
  const std::string& picked = options.columns;
  if (!picked.empty()) plan.numbers = pick_columns(layout, picked);
  for (std::size_t j = 0; j < layout.kinds.size(); ++j) {
    const bool is_known = is_known_data(options, layout.names[j]);
    const Kind kind = is_known ? Kind::kNumbers : layout.kinds[j];
    const bool is_label =
        kind == Kind::kText || (!is_known && name_hint(layout.names[j]) == NameHint::kNotData);
    const auto note = [&](const std::string& reason) {
      layout.notes.push_back("left out " + describe_column(layout, j) + ": " + reason);
    };
    if (!picked.empty()) {
      if (is_label && std::count(plan.numbers.begin(), plan.numbers.end(), j) == 0) {
        plan.texts.push_back(j);
      }
    } else if (is_label) {
      plan.texts.push_back(j);
      note(kind == Kind::kText ? "it holds text" : "its name is that of a time, index or label");
    } else if (kind == Kind::kEmpty) {
      plan.blanks.push_back(j);
      if (!layout.names[j].empty()) note("it is empty where the table begins");
    } else {
      plan.numbers.push_back(j);
    }
  }
}

std::string column_name(const Layout& layout, std::size_t column) {
  return layout.names[column].empty() ? "column " + std::to_string(column + 1)
                                      : layout.names[column];
}

/// Moves the columns that count or keep time from `table.values` to `table.left_out`.
void leave_out_clocks(const TableOptions& options, const Layout& layout, const Plan& plan,
                      Table& table) {
  Eigen::Index kept = 0;
  for (Eigen::Index k = 0; k < table.values.cols(); ++k) {
    const std::size_t j = plan.numbers[k];
    const Trend trend =
        is_known_data(options, layout.names[j]) ? Trend::kNone : find_trend(table.values.col(k));
    // pandas and R leave just the index unnamed.
    const bool unnamed = j == 0 && layout.names[0].empty() && !layout.names.back().empty();
    const bool named_so = unnamed || name_hint(layout.names[j]) == NameHint::kClockIfRising;
    const bool rises = trend == Trend::kEvenlyRising || (trend == Trend::kRising && named_so);
    const auto values = table.values.col(k).array();
    const bool counts = trend == Trend::kCounting;
    // A counter could as well be a sawtooth wave, or a setting that an experiment cycles through.
    if (counts && !named_so &&
        ((j == 0 && layout.names[0].empty()) || std::abs(usual_step(values)) == 1)) {
      throw std::runtime_error(describe_column(layout, j) +
                               " moves in even steps, so it could be a "
                               "counter or a measurement; name the columns of data with --columns");
    }
    if (rises || (counts && named_so) || (unnamed && (values == values.round()).all())) {
      table.notes.push_back("left out " + describe_column(layout, j) +
                            (rises    ? ": it rises like a time or index"
                             : counts ? ": it counts like a time or index"
                                      : ": whole numbers without a name are an index"));
      table.keep_as_label(k);
      continue;
    }
    if (trend == Trend::kRising && table.values.rows() >= 10) {
      table.notes.push_back("kept " + describe_column(layout, j) +
                            ", which never falls; if it is a time or label, use --columns");
    }
    if (counts) {
      table.notes.push_back("kept " + describe_column(layout, j) +
                            ", which moves in even steps; if it is a time, use --columns");
    }
    table.names[kept] = column_name(layout, j);
    table.values.col(kept++) = table.values.col(k);
  }
  table.names.resize(kept);
  table.values.conservativeResize(Eigen::NoChange, kept);
}

Eigen::MatrixXd to_matrix(const std::vector<double>& by_row, Eigen::Index rows) {
  const Eigen::Map<const Eigen::MatrixXd> transposed(by_row.data(), std::ssize(by_row) / rows,
                                                     rows);
  Eigen::MatrixXd matrix(rows, transposed.rows());
  constexpr Eigen::Index kBlock = 64;  // Rows at a time, to stay in the cache.
  for (Eigen::Index i = 0; i < rows; i += kBlock) {
    const Eigen::Index count = std::min(kBlock, rows - i);
    matrix.middleRows(i, count) = transposed.middleCols(i, count).transpose();
  }
  return matrix;
}

/// The table in a .npy or .npz file. All its columns are data, unless the user picks some.
Table parse_array(std::string_view bytes, const TableOptions& options) {
  const auto all =
      unnorm::detail::parse_matrix<Eigen::MatrixXd>({"the file"}, bytes, options.array);
  if (all.size() == 0) throw std::runtime_error("the array is empty");
  const auto width = static_cast<std::size_t>(all.cols());
  const Layout layout{.kinds = std::vector(width, Kind::kNumbers),
                      .names = std::vector<std::string>(width)};
  const std::vector<std::size_t> picked =
      pick_columns(layout, options.columns.empty() ? "1-" : options.columns);
  Table table{.values = Eigen::MatrixXd(all.rows(), std::ssize(picked)),
              .lines = std::vector<std::size_t>(all.rows())};
  std::iota(table.lines.begin(), table.lines.end(), 1);
  for (const std::size_t j : picked) {
    const auto column = table.values.col(std::ssize(table.names)) =
        all.col(static_cast<Eigen::Index>(j));
    table.names.push_back(column_name(layout, j));
    const auto bad =
        std::find_if_not(column.begin(), column.end(), [](double x) { return std::isfinite(x); });
    if (bad == column.end()) continue;
    throw std::runtime_error("row " + std::to_string(bad - column.begin() + 1) + ", " +
                             table.names.back() + ": the value is not finite");
  }
  return table;
}

}  // namespace
}  // namespace detail

void Table::keep_as_label(Eigen::Index j) {
  TextColumn& column = left_out.emplace_back(TextColumn{names[j]});
  for (const double value : values.col(j)) column.cells.push_back(exact(value));
}

Table parse_table(std::string text, const TableOptions& options) {
  using namespace detail;
  if (text.starts_with("\x93NUMPY") ||
      (text.starts_with("PK\3\4") && text.find(".npy") != std::string::npos))
    return parse_array(text, options);
  Plan plan{.separator = chosen_mark(
                "--separator", options.separator,
                {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}}),
            .decimal = chosen_mark("--decimal", options.decimal, {{"point", '.'}, {"comma", ','}})};
  const std::ptrdiff_t header = lower_case(options.header) == "none"
                                    ? kNoHeader
                                    : line_count("--header", options.header, kFindHeader);
  if (header == kNoHeader && is_digits(options.header)) {
    throw std::runtime_error("--header is 0, but lines count from 1; pass 1, or none");
  }
  const std::ptrdiff_t skipped = std::max(line_count("--skip", options.skip, 0), header - 1);
  if (header > 0 && header <= skipped) {
    throw std::runtime_error(
        "--header names a line that --skip skips; both count from the top of the file");
  }
  plan.finds_footers = options.skip_end.empty();
  const std::string_view contents = without_lines(table_text(text, plan.separator), skipped,
                                                  line_count("--skip-end", options.skip_end, 0));
  if (plan.separator == 0) plan.separator = find_separator(contents, plan.decimal);
  Layout layout = find_layout(contents, plan.separator, skipped + 1, header);
  plan_columns(options, layout, plan);
  if (plan.decimal == 0) plan.decimal = find_decimal_mark(layout, plan.separator);
  Rows rows = read_rows(layout, plan);
  std::string().swap(text);  // Makes room for the matrix.

  Table table{.values = to_matrix(rows.numbers, std::ssize(rows.lines)),
              .lines = std::move(rows.lines),
              .notes = layout.notes};
  table.notes.insert(table.notes.end(), rows.notes.begin(), rows.notes.end());
  for (const std::size_t j : plan.numbers) table.names.push_back(column_name(layout, j));
  for (std::size_t k = 0; k < plan.texts.size(); ++k) {
    table.left_out.push_back({column_name(layout, plan.texts[k]), std::move(rows.texts[k])});
  }
  if (options.columns.empty()) leave_out_clocks(options, layout, plan, table);
  if (table.values.cols() == 0) {
    throw std::runtime_error(
        "every column looks like a time, an index or a label; pick the data with --columns");
  }
  return table;
}

Table read_table(const std::filesystem::path& path, const TableOptions& options) {
  std::string text = read_file(path);
  try {
    Table table = parse_table(std::move(text), options);
    for (const std::string& note : table.notes) std::cerr << "note: " << note << '\n';
    return table;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

}  // namespace example
