// A file is written under another name beside its place, flushed to the disk, and then renamed,
// which is atomic within one file system.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <locale>
#include <system_error>

#if __has_include(<unistd.h>) && !defined(_WIN32)
#include <fcntl.h>
#include <unistd.h>
#define UNNORM_HAS_FSYNC
#endif

#include "unnorm/npy/files.hpp"

namespace unnorm {
namespace detail {

/// Throws with the reason that the last failed call of the system left in errno.
[[noreturn]] inline void fail_by_errno(const FileCheck& check, const char* verb) {
  check.fail(FileProblem::system, "cannot be ", verb, ": ",
             errno != 0 ? std::generic_category().message(errno) : "the stream failed");
}

/// A new, empty file beside another, which is removed unless it has taken that one's place.
class PartialFile {
 public:
  PartialFile(const FileCheck& check, const std::filesystem::path& beside) {
    for (auto number = std::chrono::steady_clock::now().time_since_epoch().count();; ++number) {
      path_ = beside.parent_path() / (".partial-" + std::to_string(number));
      // Mode x fails if the name is taken, as by another process that saves here too.
      if (std::FILE* file = std::fopen(path_.string().c_str(), "wbx")) {
        std::fclose(file);
        return;
      }
      if (errno != EEXIST) fail_by_errno(check, "written");
    }
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  /// Whether its bytes have reached the disk. Some file systems report a full one only here.
  bool flush() const {
#ifdef UNNORM_HAS_FSYNC
    const int descriptor = ::open(path_.c_str(), O_RDONLY);
    const bool is_flushed = descriptor >= 0 && (::fsync(descriptor) == 0 || errno == EINVAL);
    if (descriptor >= 0) ::close(descriptor);
    return is_flushed;
#else
    return true;
#endif
  }

 private:
  std::filesystem::path path_;
};

}  // namespace detail

UNNORM_INLINE detail::FileCheck Source::check() const {
  return {"unnorm::load: " + (stream_ != nullptr ? "the stream" : path_)};
}

UNNORM_INLINE std::string Source::read() const {
  errno = 0;
  std::ifstream file;
  if (stream_ == nullptr) file.open(path_, std::ios::binary);
  std::istream& stream = stream_ != nullptr ? *stream_ : file;
  if (!stream) detail::fail_by_errno(check(), "read");
  std::error_code no_size;
  const std::uintmax_t expected = std::filesystem::file_size(path_, no_size);
  std::string bytes;
  // The buffer is read directly, so that a stream that throws on its end does not.
  try {
    for (std::size_t chunk = no_size ? 1 << 16 : expected + 1, filled = 0; filled == bytes.size();
         chunk = filled) {
      bytes.resize(filled + chunk);
      filled += stream.rdbuf()->sgetn(&bytes[filled], static_cast<std::streamsize>(chunk));
      if (filled == bytes.size()) continue;
      bytes.resize(filled);
      break;
    }
  } catch (const std::ios_base::failure&) {
    detail::fail_by_errno(check(), "read");
  }
  return bytes;
}

UNNORM_INLINE bool Destination::is_npz() const {
  std::string extension = std::filesystem::path(path_).extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  return extension == ".npz";
}

UNNORM_INLINE void Destination::write(const std::function<void(std::ostream&)>& writer) const {
  namespace fs = std::filesystem;
  const detail::FileCheck check{"unnorm::save: " + (stream_ != nullptr ? "the stream" : path_)};
  const auto fill = [&](std::ostream&& stream) {
    if (stream) writer(stream);
    if (!stream.flush()) detail::fail_by_errno(check, "written");
  };
  errno = 0;
  if (stream_ != nullptr) return fill(std::move(*stream_));
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  const bool exists = fs::exists(status);
  // A pipe or a device cannot be replaced, and a link keeps pointing at the file.
  if (exists && !fs::is_regular_file(status)) return fill(std::ofstream(path_, std::ios::binary));
  const fs::path place = exists ? fs::canonical(path_) : fs::path(path_);
  const detail::PartialFile partial(check, place);
  if (exists) fs::permissions(partial.path(), status.permissions(), error);
  fill(std::ofstream(partial.path(), std::ios::binary));
  if (!partial.flush()) detail::fail_by_errno(check, "written");
  fs::rename(partial.path(), place, error);
  if (error) check.fail(FileProblem::system, "cannot be written: ", error.message());
}

}  // namespace unnorm
