#include "support/fit_files.hpp"

#include <algorithm>
#include <iostream>
#include <numeric>

#include "support/text.hpp"
#include "unnorm/npy/array.hpp"
#include "unnorm/npy/zip.hpp"

namespace example {
namespace {

constexpr const char* kNamesEntry = "column_names.npy";

bool has_header(const std::vector<std::string>& names) {
  return !std::ranges::all_of(names, [](const auto& name) { return name.starts_with("column "); });
}

/// Puts the columns with these names in their order. Any others only label the rows.
void arrange(Table& table, const std::vector<std::string>& names, const std::string& fit) {
  std::vector<Eigen::Index> rest(table.names.size());
  std::iota(rest.begin(), rest.end(), 0);
  std::vector<Eigen::Index> order;
  for (const std::string& name : names) {
    auto found = std::ranges::find(rest, name, [&](Eigen::Index j) { return table.names[j]; });
    if (found == rest.end()) {
      found = std::ranges::find(rest, lower_case(name),
                                [&](Eigen::Index j) { return lower_case(table.names[j]); });
    }
    if (found == rest.end())
      throw std::runtime_error(fit + " was fitted to a column " + in_quotes(name) +
                               ", which is not among these");
    order.push_back(*found);
    rest.erase(found);
  }
  for (const Eigen::Index j : rest) {
    std::cerr << "note: left out " << in_quotes(table.names[j]) << ": the fit has no such column\n";
    TextColumn& column = table.left_out.emplace_back(TextColumn{table.names[j]});
    for (const double value : table.values.col(j)) column.cells.push_back(exact(value));
  }
  table.values = table.values(Eigen::seqN(0, table.values.rows()), order).eval();
  table.names = names;
}

}  // namespace

std::vector<std::string> FitFiles::saved_names() const {
  const unnorm::Source source(load_);
  const std::string bytes = source.read();
  unnorm::detail::ZipReader zip(source.check(), bytes);
  if (!zip.entries().contains(kNamesEntry)) return {};
  std::istringstream list(
      std::string(unnorm::detail::Array::parse(source.check(), zip.contents(kNamesEntry)).bytes));
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, '\0');) names.push_back(name);
  return names;
}

Table FitFiles::read_table(const std::string& file, TableOptions options) const {
  if (loads()) options.data = saved_names();
  Table table = example::read_table(file, options);
  if (has_header(options.data) && has_header(table.names)) arrange(table, options.data, load_);
  return table;
}

void FitFiles::write_with_names(const std::string& archive,
                                const std::vector<std::string>& names) const {
  std::string list;
  for (const std::string& name : names) list += name + '\0';
  unnorm::detail::ZipReader fit({save_}, archive);
  unnorm::Destination(save_).write([&](std::ostream& stream) {
    unnorm::detail::ZipWriter zip(stream);
    for (const auto& [name, entry] : fit.entries())
      zip.add(std::string(name), {}, fit.contents(name));
    zip.add(kNamesEntry,
            unnorm::detail::Array{.type = {'u', 1}, .shape = {std::ssize(list)}}.header(), list);
    zip.finish();
  });
  std::cout << "Wrote " << save_ << '\n';
}

}  // namespace example
