// Every archive names the format's version and the kind of fit, and then has that fit's fields.
#pragma once

#include "unnorm/archive/containers.hpp"
#include "unnorm/archive/save.hpp"

namespace unnorm::detail {

template <class Fit>
void save_fit(const Fit& fit, const Destination& to) {
  to.write([&](std::ostream& stream) {
    ZipWriter zip(stream);
    Archive archive(zip);
    int version = kFormatVersion;
    std::string kind(kKind<Fit>);
    archive("format_version", version);
    archive("kind", kind);
    archive("", const_cast<Fit&>(fit));
    zip.finish();
  });
}

/// Refuses a file that is no fit of this kind, in a version that is known.
UNNORM_LAZY void check_kind(Archive& archive, ZipReader& zip, std::string_view expected) {
  const FileCheck& check = archive.check();
  if (!zip.entries().contains("format_version.npy") || !zip.entries().contains("kind.npy"))
    check.fail(FileProblem::foreign, "it is a zip file, but holds no fit of unnorm");
  // Another program that raises the version may write it as any type of number.
  const Array stored = Array::parse(check, zip.contents("format_version.npy"));
  double version = 0;
  if (stored.size() == 1) stored.copy_to(check, &version, false);
  if (version > kFormatVersion) {
    check.fail(FileProblem::newer, "it has version ", version,
               " of the format, and this library reads up to ", kFormatVersion,
               "; use a newer unnorm");
  }
  check.intact(version >= 1, "it has no valid version");
  std::string kind;
  archive("kind", kind);
  if (kind != expected)
    check.fail(FileProblem::other_kind, "holds the kind ", kind.substr(0, 40), ", but ", expected,
               " was asked for");
}

template <class Fit>
Fit load_fit(const Source& from, std::span<const std::any> given) {
  const FileCheck check = from.check();
  const std::string bytes = from.read();
  ZipReader zip(check, bytes);
  Archive archive(check, zip, std::ssize(bytes), given);
  check_kind(archive, zip, kKind<Fit>);
  Fit fit = blank<Fit>();
  try {
    archive("", fit);
  } catch (const std::invalid_argument& refusal) {  // of a constructor, which a sound file passes
    check.fail(FileProblem::altered, archive.path(), " is invalid (", refusal.what(), ")");
  }
  return fit;
}

/// Compiles both functions for a fit, in a source of unnorm::compiled.
#define UNNORM_STORE(...)                                         \
  template void save_fit(const __VA_ARGS__&, const Destination&); \
  template __VA_ARGS__ load_fit(const Source&, std::span<const std::any>);

}  // namespace unnorm::detail
