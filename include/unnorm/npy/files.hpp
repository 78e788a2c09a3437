// The files and streams that `save` writes and `load` reads.
#pragma once

#include <concepts>
#include <functional>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>

#include "unnorm/npy/file_error.hpp"

namespace unnorm {
namespace detail {

/// A string, or a std::filesystem::path, whose header is too slow to compile for every program.
template <class T>
concept PathLike = std::convertible_to<const T&, std::string_view> || requires(const T& path) {
  path.native();
  path.string();
};

template <PathLike Path>
std::string text_of_path(const Path& path) {
  if constexpr (requires { path.native(); }) {
    return path.string();
  } else {
    return std::string(std::string_view(path));
  }
}

}  // namespace detail

/// Where `load` reads: a path, or a binary stream, which is read to its end.
class Source {
 public:
  /// A file.
  template <detail::PathLike Path>
  Source(const Path& path) : path_(detail::text_of_path(path)) {}
  /// A stream, which must outlive it.
  Source(std::istream& stream) : stream_(&stream) {}
  /// The same for a temporary one.
  Source(std::istream&& stream) : stream_(&stream) {}

  /// Throws errors that name it.
  detail::FileCheck check() const;
  /// All its bytes.
  std::string read() const;

 private:
  std::string path_;
  std::istream* stream_ = nullptr;
};

/// Where `save` writes: a path, or a binary stream.
class Destination {
 public:
  /// A file.
  template <detail::PathLike Path>
  Destination(const Path& path) : path_(detail::text_of_path(path)) {}
  /// A stream, which must outlive it.
  Destination(std::ostream& stream) : stream_(&stream) {}
  /// The same for a temporary one.
  Destination(std::ostream&& stream) : stream_(&stream) {}

  /// Whether it is a file whose name ends in .npz, in any letter case.
  bool is_npz() const;
  /// Lets `writer` fill it. A file is replaced whole, or not at all.
  void write(const std::function<void(std::ostream&)>& writer) const;

 private:
  std::string path_;
  std::ostream* stream_ = nullptr;
};

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/npy/files_impl.hpp"
#endif
