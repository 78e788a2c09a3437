#pragma once

#include <chrono>
#include <string>

#include "unnorm/core/progress.hpp"

namespace example {

/// A line on standard error that is rewritten in place and erased at the end of its scope. It shows
/// only on a terminal, so logs and pipes stay clean.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Shows `text`, unless the line changed within the last tenth of a second.
  void show(const std::string& text);

  /// A progress callback that shows the step and the held-out loss. The line must outlive it.
  unnorm::ProgressCallback of_training();

  /// Erases the line, so that something else can be printed.
  void clear();

 private:
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace example
