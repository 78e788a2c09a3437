#include "support/table/columns.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "support/text.hpp"

namespace example::detail {
namespace {

/// The column that `text` gives by its number, if the table has it.
std::optional<std::size_t> column_by_number(const Layout& layout, std::string_view text) {
  text = trimmed(text);
  std::size_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (end != text.data() + text.size() || number < 1 || number > layout.names.size()) return {};
  return number - 1;
}

/// The column called `name`; letter case counts only where it tells two apart.
std::optional<std::size_t> column_by_name(const Layout& layout, std::string_view name) {
  std::vector<std::size_t> matches;
  for (std::size_t j = 0; j < layout.names.size(); ++j) {
    if (lower_case(layout.names[j]) == lower_case(name)) matches.push_back(j);
  }
  if (matches.empty()) return {};
  if (matches.size() > 1) {
    std::erase_if(matches, [&](std::size_t j) { return layout.names[j] != name; });
  }
  if (matches.size() == 1) return matches[0];
  throw std::runtime_error("several columns are called " + in_quotes(name) + "; pick by number");
}

/// The first and last column of one item of the list.
std::pair<std::size_t, std::size_t> column_range(const Layout& layout, std::string_view item) {
  if (const auto column = column_by_number(layout, item)) return {*column, *column};
  if (const auto column = column_by_name(layout, item)) return {*column, *column};
  if (const std::size_t dash = item.find('-'); dash != std::string_view::npos) {
    const auto first = column_by_number(layout, item.substr(0, dash));
    const auto last = dash + 1 == item.size() ? layout.names.size() - 1
                                              : column_by_number(layout, item.substr(dash + 1));
    if (first && last && *first <= *last) return {*first, *last};
  }
  std::string names;
  for (const std::string& name : layout.names) {
    if (!name.empty()) names += (names.empty() ? ": " : ", ") + name;
  }
  throw std::runtime_error("there is no column " + in_quotes(item) + "; the columns are 1-" +
                           std::to_string(layout.names.size()) + printable(names, 200));
}

}  // namespace

std::vector<std::size_t> pick_columns(const Layout& layout, std::string_view list) {
  std::vector<std::size_t> columns;
  std::vector<bool> picked(layout.names.size());
  Record items;
  if (!RecordReader(list, ',').next(items)) throw std::runtime_error("--columns names no column");
  for (const std::string_view item : items.cells) {
    if (item.empty()) continue;
    const auto [first, last] = column_range(layout, cell_text(item));
    for (std::size_t j = first; j <= last; ++j) {
      if (picked[j]) throw std::runtime_error(describe_column(layout, j) + " is picked twice");
      picked[j] = true;
      columns.push_back(j);
    }
  }
  return columns;
}

double usual_step(const Eigen::VectorXd& values) {
  const Eigen::Index count = values.size() - 1;
  Eigen::ArrayXd steps = values.tail(count) - values.head(count);
  std::nth_element(steps.begin(), steps.begin() + count / 2, steps.end());
  return steps[count / 2];
}

Trend find_trend(const Eigen::VectorXd& values) {
  const Eigen::Index count = values.size() - 1;
  if (count < 1) return Trend::kNone;
  // A few rows can be nearly even by chance, so they must be exactly even.
  const bool few = count < 20;
  const auto uneven_steps = [&](Eigen::Index rows, double tolerance) {
    const double usual = usual_step(values.head(rows));
    const auto steps = values.segment(1, rows - 1).array() - values.head(rows - 1).array();
    return ((steps - usual).abs() >= tolerance * std::abs(usual)).count();
  };
  if (!std::is_sorted(values.begin(), values.end())) {
    // The first rows tell a counter, so that measurements cost no further pass.
    const Eigen::Index rows = std::min<Eigen::Index>(values.size(), kSampleRows);
    return count >= 9 && 8 * uneven_steps(rows, 1e-3) < rows ? Trend::kCounting : Trend::kNone;
  }
  if (values[0] == values[count]) return Trend::kNone;
  const Eigen::Index uneven = uneven_steps(count + 1, few ? 1e-3 : 0.4);
  return count >= 3 && uneven <= (few ? 0 : count / 10) ? Trend::kEvenlyRising : Trend::kRising;
}

}  // namespace example::detail
