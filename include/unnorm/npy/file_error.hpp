// What reading or writing a file throws.
#pragma once

#include <stdexcept>
#include <string>

#include "unnorm/core/errors.hpp"

namespace unnorm {

/// What is wrong with a file.
enum class FileProblem {
  system,      ///< The system or the stream could not read or write it.
  cut,         ///< It ends too early.
  altered,     ///< A checksum fails, or its parts do not belong together.
  foreign,     ///< It is no NumPy file, or holds no fit of this library.
  newer,       ///< A later version of the library wrote it.
  other_kind,  ///< It is sound, but holds something other than what was asked for.
};

/// Thrown by `save` and `load`. The message names the file and the problem.
class FileError : public std::runtime_error {
 public:
  /// From a message, and the problem that it describes.
  FileError(const std::string& message, FileProblem problem)
      : std::runtime_error(message), problem_(problem) {}

  /// The problem, for code to test.
  FileProblem problem() const { return problem_; }

 private:
  FileProblem problem_;
};

namespace detail {

/// Throws FileError about one file.
struct FileCheck {
  std::string subject;  ///< Begins each message, such as "unnorm::load: fit.npz".

  template <class... Parts>
  [[noreturn]] void fail(FileProblem problem, const Parts&... parts) const {
    constexpr const char* kVerdicts[] = {
        " ", " is cut short: ", " was altered: ", " is foreign: ", " is too new: ", " "};
    throw FileError(text(subject, kVerdicts[static_cast<int>(problem)], parts...), problem);
  }

  /// Unless `holds`, says that the file was altered.
  template <class... Parts>
  void intact(bool holds, const Parts&... parts) const {
    if (!holds) fail(FileProblem::altered, parts...);
  }
};

}  // namespace detail
}  // namespace unnorm
