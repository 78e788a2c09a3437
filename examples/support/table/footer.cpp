#include "support/table/footer.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <Eigen/Core>

#include "support/table/cells.hpp"
#include "support/text.hpp"

namespace example::detail {
namespace {

/// The first cell that is not empty, in lower case and without a colon.
std::string label_of(const Record& record) {
  const std::string_view first = *std::find_if(record.cells.begin(), record.cells.end(),
                                               [](std::string_view cell) { return !cell.empty(); });
  return lower_case(first.substr(0, first.find(':')));
}

bool is_among(const std::string& label, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), label) != words.end();
}

bool is_total(const std::string& label) {
  return is_among(label, {"total", "totals", "grand total", "subtotal"});
}

bool is_remark(const Record& record, const Layout& layout) {
  return record.cells.size() == 1 && layout.kinds.size() > 1 && layout.kinds[0] != Kind::kText &&
         !is_quantity(record.cells[0]) && !is_missing(record.cells[0]);
}

/// The numbers of the first `count` rows, with a row of the table in each column.
Eigen::Map<const Eigen::ArrayXXd> first_rows(const Rows& rows, const Plan& plan,
                                             std::size_t count) {
  return {rows.numbers.data(), std::ssize(plan.numbers), static_cast<Eigen::Index>(count)};
}

/// Half a unit in the last decimal place that `value` needs.
double rounding_of(double value) {
  double unit = 1;
  while (std::abs(std::remainder(value, unit)) > 1e-9 * std::abs(value)) unit /= 10;
  return unit / 2 + 1e-9 * std::abs(value);
}

/// Whether some number of a record is its column's sum or mean, to rounding, or one is missing.
bool sums_up(const Record& record, const Rows& rows, const Plan& plan) {
  const auto above = first_rows(rows, plan, rows.lines.size());
  bool readable = true;
  for (Eigen::Index k = 0; k < above.rows(); ++k) {
    const std::optional<double> value = parse_number(record.cell(plan.numbers[k]), plan.decimal);
    readable = readable && value;
    for (const double statistic : {above.row(k).sum(), above.row(k).mean()}) {
      if (value && std::abs(*value - statistic) <= rounding_of(*value)) return true;
    }
  }
  return !readable;
}

[[noreturn]] void refuse_summary(std::size_t line, std::string_view label) {
  throw std::runtime_error("line " + std::to_string(line) + " (" + in_quotes(label) +
                           ") could be a row or a summary of other rows; skip the last N lines "
                           "with --skip-end N, or read them all with --skip-end 0");
}

}  // namespace

bool could_be_footer(const Record& record, const Layout& layout) {
  if (is_remark(record, layout)) return true;
  if (is_quantity(record.cells[0])) return false;
  const std::string label = label_of(record);
  return is_total(label) ||
         is_among(label, {"sum", "mean", "average", "avg", "median", "sd", "std", "stdev", "stddev",
                          "std dev", "standard deviation", "se", "sem", "variance", "min",
                          "minimum", "max", "maximum", "count"});
}

bool are_footers(const std::vector<Record>& last, const Rows& rows, const Layout& layout,
                 const Plan& plan) {
  const auto first = std::find_if_not(last.begin(), last.end(),
                                      [&](const Record& r) { return is_remark(r, layout); });
  if (first == last.end()) return true;
  // "average" may be a grade, and "SD" a state: then other rows have that label too.
  const std::string label = label_of(*first);
  for (const std::vector<std::string>& column : rows.texts) {
    const auto same = [&](const std::string& cell) { return lower_case(cell) == label; };
    if (std::any_of(column.begin(), column.end(), same)) return false;
  }
  if ((is_total(label) || is_among(label, {"sum", "mean", "average", "avg"})) &&
      sums_up(*first, rows, plan)) {
    return true;
  }
  refuse_summary(first->line, label);
}

void refuse_summaries(const Rows& rows, const Plan& plan) {
  if (rows.texts.empty()) return;
  const std::vector<std::string>& labels = rows.texts[0];
  const std::size_t count = labels.size();
  for (std::size_t i = 1; i < count; ++i) {
    if (is_total(lower_case(labels[i]))) refuse_summary(rows.lines[i], labels[i]);
  }
  // A row matches by chance less than once in a thousand tables if each of two columns must agree
  // to a hundredth of its range.
  if (plan.numbers.size() < 2 || count < 4) return;
  const auto all = first_rows(rows, plan, count);
  const std::size_t first = std::max<std::size_t>(3, count - std::min(count, kMostFooters));
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(all.rows());
  Eigen::ArrayXd low = all.col(0);
  Eigen::ArrayXd high = all.col(0);
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = all.col(static_cast<Eigen::Index>(i));
    if (i >= first && is_word(labels[i]) && (row != 0).any()) {
      const Eigen::ArrayXd margin = row.unaryExpr(&rounding_of).min((high - low) / 200);
      const bool matches = ((row - sum).abs() <= margin).all() ||
                           ((row - sum / static_cast<double>(i)).abs() <= margin).all();
      const bool unique = std::count(labels.begin(), labels.end(), labels[i]) == 1;
      if (matches && unique && (high > low).any()) refuse_summary(rows.lines[i], labels[i]);
    }
    sum += row;
    low = low.min(row);
    high = high.max(row);
  }
}

}  // namespace example::detail
