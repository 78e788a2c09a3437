#include "support/table/numeric_header.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Core>

#include "support/table/cells.hpp"

namespace example::detail {
namespace {

/// The columns of numbers, for the rows in which all of them can be read.
std::vector<Eigen::ArrayXd> readable_rows(std::span<const Record> rows,
                                          const std::vector<Kind>& kinds) {
  std::vector<Eigen::ArrayXd> result;
  for (const Record& row : rows) {
    Eigen::ArrayXd values(std::count(kinds.begin(), kinds.end(), Kind::kNumbers));
    Eigen::Index count = 0;
    for (std::size_t j = 0; j < kinds.size(); ++j) {
      if (kinds[j] != Kind::kNumbers) continue;
      if (const auto value = any_number(row.cell(j))) values[count++] = *value;
    }
    if (count == values.size()) result.push_back(std::move(values));
  }
  return result;
}

bool is_monotonic(const Eigen::ArrayXd& row) {
  const Eigen::ArrayXd steps = row.tail(row.size() - 1) - row.head(row.size() - 1);
  return (steps > 0).all() || (steps < 0).all();
}

/// Whether a row is ordered in a way that fewer than one in a hundred rows are by chance: as
/// years, in four even steps, or through six values.
bool is_axis(const Eigen::ArrayXd& row) {
  if (!is_monotonic(row)) return false;
  const Eigen::ArrayXd steps = row.tail(row.size() - 1) - row.head(row.size() - 1);
  const bool even = ((steps - steps[0]).abs() <= 1e-6 * std::abs(steps[0])).all();
  const bool years = (row == row.round() && row >= 1900 && row <= 2100).all();
  return years || (even && row.size() >= 4) || row.size() >= 6;
}

/// Whether most of `first` lies outside the other rows by ten times their range.
bool is_outlier(const Eigen::ArrayXd& first, std::span<const Eigen::ArrayXd> others) {
  Eigen::ArrayXd low = others[0];
  Eigen::ArrayXd high = others[0];
  for (const Eigen::ArrayXd& row : others) {
    low = low.min(row);
    high = high.max(row);
  }
  const Eigen::ArrayXd gap = (first - high).max(low - first);
  return 2 * (high > low && gap > 10 * (high - low)).count() > first.size();
}

}  // namespace

bool is_numeric_header(std::span<const Record> rows) {
  constexpr std::size_t kManyRows = 20;
  if (rows.size() < 2) return false;
  const std::vector<std::string_view>& first = rows[0].cells;
  if (first.size() > 1 && std::all_of(first.begin(), first.end(), is_word)) {
    return is_number(rows[1].cells.back());
  }
  if (is_word(first[0])) return name_hint(first[0]) == NameHint::kNotData;
  const std::size_t corner = first[0].empty() ? 1 : 0;
  for (std::size_t j = corner; j < first.size(); ++j) {
    const std::string_view before = j > corner ? first[j - 1] : "";
    const bool rising = is_digits(first[j]) &&
                        std::pair(before.size(), before) < std::pair(first[j].size(), first[j]);
    const bool fractional = rows[1].cell(j).find_first_of(".,") != std::string_view::npos;
    const bool counts = first[j] == std::to_string(j - corner);
    if (counts && (corner == 1 || fractional)) continue;
    if (rows.size() <= kManyRows || !rising || !fractional) return false;
  }
  return first.size() >= 3;
}

bool could_be_header(std::span<const Record> rows, const std::vector<Kind>& kinds) {
  if (readable_rows(rows.first(1), kinds).empty()) return false;
  const std::vector<Eigen::ArrayXd> values = readable_rows(rows, kinds);
  const Eigen::ArrayXd& first = values[0];
  const auto others = std::span(values).subspan(1);
  if (others.empty() || first.size() < 2) return false;
  if (is_outlier(first, others) && (is_monotonic(first) || (first == first.round()).all())) {
    return true;
  }
  // The first column may hold times or codes, under a corner cell that is not part of the axis.
  const auto has_axis = [&](const Eigen::ArrayXd& row) {
    return is_axis(row) || (row.size() > 6 && is_axis(row.tail(row.size() - 1)));
  };
  return has_axis(first) &&
         10 * std::count_if(others.begin(), others.end(), has_axis) < std::ssize(others);
}

}  // namespace example::detail
