#include "support/fit_files.hpp"

#include <algorithm>
#include <iostream>

#include "support/text.hpp"
#include "unnorm/npy/array.hpp"
#include "unnorm/npy/zip.hpp"

namespace example {
namespace {

constexpr const char* kNamesEntry = "column_names.npy";

/// The names in one line; nothing for a table without a header.
std::string listed_names(const std::vector<std::string>& names) {
  const auto is_made_up = [](const std::string& name) { return name.starts_with("column "); };
  if (std::ranges::all_of(names, is_made_up)) return {};
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ",") + name;
  return list;
}

}  // namespace

void FitFiles::check_names(const std::vector<std::string>& names) const {
  const unnorm::Source source(load_);
  const std::string bytes = source.read();
  unnorm::detail::ZipReader zip(source.check(), bytes);
  const std::string found = listed_names(names);
  std::cout << "Applying " << load_ << ". Figures about the fit are those of its own rows.\n";
  if (found.empty() || !zip.entries().contains(kNamesEntry)) return;
  const std::string fitted(
      unnorm::detail::Array::parse(source.check(), zip.contents(kNamesEntry)).bytes);
  if (fitted.empty() || lower_case(fitted) == lower_case(found)) return;
  throw std::runtime_error(load_ + " was fitted to the columns \"" + fitted +
                           "\", but these are \"" + found +
                           "\"; pick and order them with --columns, or rename them");
}

void FitFiles::write_with_names(const std::string& archive,
                                const std::vector<std::string>& names) const {
  const std::string list = listed_names(names);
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
