// The zip files that hold NumPy's arrays (PKWARE's APPNOTE 6.3), with sizes of up to 64 bits.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include "unnorm/npy/file_error.hpp"

namespace unnorm::detail {

/// Writes files without compression, and with a fixed date, so that equal contents give equal
/// bytes.
class ZipWriter {
 public:
  /// The stream must outlive it, and need not be able to seek.
  explicit ZipWriter(std::ostream& stream) : stream_(stream) {}

  /// Adds a file that has these two parts, one after the other.
  void add(const std::string& name, std::string_view head, std::string_view body);
  /// Writes the directory, without which the archive cannot be read.
  void finish();

 private:
  void write(std::string_view bytes);

  std::ostream& stream_;
  std::uint64_t written_ = 0;
  std::uint64_t files_ = 0;
  std::string directory_;
};

/// Reads the files of an archive in memory.
class ZipReader {
 public:
  /// One file of the archive.
  struct Entry {
    std::string_view stored;
    std::uint64_t size;  ///< Once expanded.
    std::uint32_t crc;
    bool is_compressed;
  };

  /// Reads the directory. The arguments must outlive it.
  ZipReader(const FileCheck& check, std::string_view bytes);

  const std::map<std::string_view, Entry>& entries() const { return entries_; }
  /// The contents of one of those, whose checksum holds. They are good until the next call.
  std::string_view contents(std::string_view name);

 private:
  const FileCheck& check_;
  std::map<std::string_view, Entry> entries_;
  std::string expanded_;
};

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/npy/zip_impl.hpp"
#endif
