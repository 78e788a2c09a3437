#include "support/fit_files.hpp"

#include <algorithm>
#include <iostream>
#include <map>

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
  std::map<std::string, std::vector<Eigen::Index>> unused;
  for (Eigen::Index j = 0; j < table.values.cols(); ++j)
    unused[lower_case(table.names[j])].push_back(j);
  std::vector<Eigen::Index> order;
  for (const std::string& name : names) {
    std::vector<Eigen::Index>& alike = unused[lower_case(name)];
    if (alike.empty())
      throw std::runtime_error(fit + " was fitted to a column " + in_quotes(name) +
                               ", which is not among these");
    // Letter case counts only where it tells two columns apart.
    const auto found =
        std::ranges::min_element(alike, {}, [&](Eigen::Index j) { return table.names[j] != name; });
    order.push_back(*found);
    alike.erase(found);
  }
  for (Eigen::Index j = 0; j < table.values.cols(); ++j) {
    if (std::ranges::count(unused[lower_case(table.names[j])], j) == 0) continue;
    std::cerr << "note: left out " << in_quotes(table.names[j]) << ": the fit has no such column\n";
    table.keep_as_label(j);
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
  const auto names = loads() ? saved_names() : std::vector<std::string>();
  for (const std::string& name : names) options.data.insert(lower_case(name));
  Table table = example::read_table(file, options);
  if (has_header(names) && has_header(table.names)) arrange(table, names, load_);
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
