// The writing of plain arrays, and the choice of one in an archive.
#pragma once

#include <set>

#include "unnorm/core/checks.hpp"
#include "unnorm/npy/matrices.hpp"
#include "unnorm/npy/zip.hpp"

namespace unnorm {

UNNORM_INLINE void save(const std::vector<NamedArray>& arrays, const Destination& to) {
  std::set<std::string_view> names;
  for (const NamedArray& named : arrays) {
    detail::Check("save").that(
        !named.name.empty() && named.name.size() <= 1000 && names.insert(named.name).second,
        "the name of an array", '"' + named.name + '"', "its own, and of 1 to 1000 bytes");
  }
  to.write([&](std::ostream& stream) {
    detail::ZipWriter zip(stream);
    for (const NamedArray& named : arrays)
      zip.add(named.name + ".npy", named.array.header(), named.array.bytes);
    zip.finish();
  });
}

UNNORM_INLINE void detail::save_array(const NamedArray& named, const Destination& to) {
  if (to.is_npz()) return save(std::vector{named}, to);
  to.write([&](std::ostream& stream) {
    const std::string header = named.array.header();
    stream.write(header.data(), std::ssize(header))
        .write(named.array.bytes.data(), std::ssize(named.array.bytes));
  });
}

UNNORM_INLINE void detail::with_array(const FileCheck& check, std::string_view bytes,
                                      const std::string& name,
                                      const std::function<void(const Array&)>& use) {
  const auto parse = [&](std::string_view npy) {
    const Array array = Array::parse(check, npy);
    if (array.shape.size() > 2) {
      check.fail(FileProblem::other_kind, "holds an array of ", array.shape.size(),
                 " axes, but a matrix has two; reshape it to a row for each sample");
    }
    use(array);
  };
  if (!bytes.starts_with('P')) return parse(bytes);
  ZipReader zip(check, bytes);
  if (name.empty() && zip.entries().size() == 1)
    return parse(zip.contents(zip.entries().begin()->first));
  if (zip.entries().contains(name + ".npy")) return parse(zip.contents(name + ".npy"));
  std::string names;
  for (const auto& [file, entry] : zip.entries()) {
    if (names.size() < 200 && file.ends_with(".npy"))
      (names += names.empty() ? "" : ", ") += file.substr(0, file.size() - 4);
  }
  if (names.empty()) check.fail(FileProblem::foreign, "it holds no NumPy array");
  check.fail(FileProblem::other_kind,
             name.empty() ? "holds several arrays" : "has no array " + name, "; name one of ",
             names);
}

}  // namespace unnorm
