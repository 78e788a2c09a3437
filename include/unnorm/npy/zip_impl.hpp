// A zip file is each file after a header, then a directory that repeats the headers, and last a
// record that says where the directory is.
#pragma once

#include <algorithm>

#include "unnorm/npy/inflate.hpp"
#include "unnorm/npy/zip.hpp"

namespace unnorm::detail {
namespace zip {

inline constexpr std::string_view kFile = "PK\3\4";
inline constexpr std::string_view kListed = "PK\1\2";
inline constexpr std::string_view kEnd = "PK\5\6";
inline constexpr std::string_view kWideEnd = "PK\6\6";
inline constexpr std::string_view kLocator = "PK\6\7";
/// In place of a number that takes 64 bits, and stands in an extra field or the wide end.
inline constexpr std::uint64_t kWide = 0xFFFFFFFF;

/// Integers of so many bytes each, one after another.
inline std::string packed(std::initializer_list<std::pair<std::uint64_t, int>> integers) {
  std::string bytes;
  for (const auto& [value, size] : integers) append_integer(bytes, value, size);
  return bytes;
}

/// The directory of an archive, and the number of files that it lists.
inline std::pair<std::string_view, std::uint64_t> find_directory(const FileCheck& check,
                                                                 std::string_view bytes) {
  constexpr std::size_t kEndSize = 22;
  constexpr std::size_t kLocatorSize = 20;
  std::size_t end =
      bytes.size() < kEndSize ? bytes.npos : bytes.rfind(kEnd, bytes.size() - kEndSize);
  if (end == bytes.npos || bytes.size() - end > kEndSize + 0xFFFF) {
    if (!kFile.starts_with(bytes.substr(0, 4)))
      check.fail(FileProblem::foreign, "it is no .npz archive");
    check.fail(FileProblem::cut, "it ends after ", bytes.size(),
               " bytes, before its directory does");
  }
  ByteReader record{check, bytes.substr(end + 10)};
  std::uint64_t count = record.integer(2);
  std::uint64_t size = record.integer(4);
  std::uint64_t start = record.integer(4);
  if (end >= kLocatorSize && bytes.substr(end - kLocatorSize).starts_with(kLocator)) {
    end = ByteReader{check, bytes.substr(end - 12)}.integer(8);
    ByteReader wide{check, bytes};
    wide.take(end);
    check.intact(wide.take(32).starts_with(kWideEnd), "its last record is damaged");
    count = wide.integer(8);
    size = wide.integer(8);
    start = wide.integer(8);
  }
  check.intact(start <= end && size == end - start, "its directory is not where it should be");
  return {bytes.substr(start, size), count};
}

/// Replaces each of the numbers that is kWide by its value from the extra fields.
inline void widen(ByteReader extras, std::initializer_list<std::uint64_t*> numbers) {
  while (!extras.rest.empty()) {
    const bool is_wide = extras.integer(2) == 1;
    ByteReader field{extras.check, extras.take(extras.integer(2))};
    for (std::uint64_t* number : numbers) {
      if (is_wide && *number == kWide) *number = field.integer(8);
    }
  }
}

}  // namespace zip

UNNORM_INLINE void ZipWriter::write(std::string_view bytes) {
  stream_.write(bytes.data(), std::ssize(bytes));
  written_ += bytes.size();
}

UNNORM_INLINE void ZipWriter::add(const std::string& name, std::string_view head,
                                  std::string_view body) {
  using zip::packed;
  const std::uint64_t size = head.size() + body.size();
  const bool is_wide = std::max(size, written_) >= zip::kWide;
  const std::uint64_t version = is_wide ? 45 : 20;
  const std::uint64_t shown = is_wide ? zip::kWide : size;
  constexpr std::uint64_t kUtf8 = 1 << 11;
  constexpr std::uint64_t kFirstDay = 33;  // 1 January 1980
  const std::string common = packed({{version, 2},
                                     {kUtf8, 2},
                                     {/*method*/ 0, 2},
                                     {/*time*/ 0, 2},
                                     {kFirstDay, 2},
                                     {crc32(body, crc32(head)), 4},
                                     {shown, 4},
                                     {shown, 4},
                                     {name.size(), 2}});
  const std::string listed =
      is_wide ? packed({{1, 2}, {24, 2}, {size, 8}, {size, 8}, {written_, 8}}) : "";
  directory_ += std::string(zip::kListed) + packed({{version, 2}}) + common +
                packed({{listed.size(), 2},
                        {/*comment, disk*/ 0, 4},
                        {/*attributes*/ 0, 6},
                        {is_wide ? zip::kWide : written_, 4}}) +
                name + listed;
  const std::string own = is_wide ? packed({{1, 2}, {16, 2}, {size, 8}, {size, 8}}) : "";
  write(std::string(zip::kFile) + common + packed({{own.size(), 2}}) + name + own);
  write(head);
  write(body);
  ++files_;
}

UNNORM_INLINE void ZipWriter::finish() {
  using zip::packed;
  const std::uint64_t start = written_;
  const std::uint64_t size = directory_.size();
  write(directory_);
  if (written_ >= zip::kWide || files_ >= 0xFFFF) {
    write(std::string(zip::kWideEnd) +
          packed({{44, 8},
                  {45, 2},
                  {45, 2},
                  {/*disks*/ 0, 8},
                  {files_, 8},
                  {files_, 8},
                  {size, 8},
                  {start, 8}}) +
          std::string(zip::kLocator) + packed({{/*disk*/ 0, 4}, {written_, 8}, {/*disks*/ 1, 4}}));
  }
  const std::uint64_t files = std::min<std::uint64_t>(files_, 0xFFFF);
  write(std::string(zip::kEnd) + packed({{/*disks*/ 0, 4},
                                         {files, 2},
                                         {files, 2},
                                         {std::min(size, zip::kWide), 4},
                                         {std::min(start, zip::kWide), 4},
                                         {/*comment*/ 0, 2}}));
}

UNNORM_INLINE ZipReader::ZipReader(const FileCheck& check, std::string_view bytes) : check_(check) {
  const auto [directory, count] = zip::find_directory(check, bytes);
  std::uint64_t room = bytes.size();  // which entries that overlap would exceed
  for (ByteReader listed{check, directory}; !listed.rest.empty();) {
    check.intact(listed.take(8).starts_with(zip::kListed), "its directory is damaged");
    const std::string_view settings = listed.take(8);  // the flags, the method and the date
    const auto crc = static_cast<std::uint32_t>(listed.integer(4));
    std::uint64_t stored_size = listed.integer(4);
    std::uint64_t size = listed.integer(4);
    const std::uint64_t name_size = listed.integer(2);
    const std::uint64_t extra_size = listed.integer(2);
    const std::uint64_t comment_size = listed.integer(2);
    listed.take(8);
    std::uint64_t start = listed.integer(4);
    const std::string_view name = listed.take(name_size);
    zip::widen({check, listed.take(extra_size)}, {&size, &stored_size, &start});
    listed.take(comment_size);

    // No checksum covers a header, but the two copies of it must agree.
    ByteReader file{check, bytes};
    file.take(start);
    const std::string_view header = file.take(26);
    const std::uint64_t own_name_size = file.integer(2);
    const std::uint64_t own_extra_size = file.integer(2);
    check.intact(header.starts_with(zip::kFile) && header.substr(6, 8) == settings &&
                     file.take(own_name_size) == name,
                 "a header disagrees with the directory");
    file.take(own_extra_size);
    const std::uint64_t method = ByteReader{check, settings.substr(2)}.integer(2);
    if ((method != 0 && method != 8) || settings[0] % 2 != 0)
      check.fail(FileProblem::foreign, "it is encrypted, or compressed as NumPy does not");
    const Entry entry{file.take(stored_size), size, crc, method == 8};
    check.intact(stored_size <= room && entries_.emplace(name, entry).second,
                 "it lists a part twice");
    room -= stored_size;
  }
  check.intact(entries_.size() == count, "its directory is incomplete");
}

UNNORM_INLINE std::string_view ZipReader::contents(std::string_view name) {
  const Entry& entry = entries_.at(name);
  if (entry.is_compressed) expanded_ = Inflater(check_, entry.stored).expand(entry.size);
  const std::string_view bytes = entry.is_compressed ? expanded_ : entry.stored;
  check_.intact(bytes.size() == entry.size && crc32(bytes) == entry.crc, "the checksum of ", name,
                " fails");
  return bytes;
}

}  // namespace unnorm::detail
