#include "support/progress_line.hpp"

#include <unistd.h>

#include <iostream>

#include "support/text.hpp"

namespace example {

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressLine::show(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || (visible_ && now - shown_at_ < std::chrono::milliseconds(100))) return;
  // A line that wraps could not be erased.
  std::cerr << '\r' << printable(text, 78) << "\033[K" << std::flush;
  visible_ = true;
  shown_at_ = now;
}

unnorm::ProgressCallback ProgressLine::of_training() {
  return [this](const unnorm::Progress& now) {
    show("step " + std::to_string(now.iteration) + ", held-out loss " + rounded(now.loss, 4));
    return true;
  };
}

void ProgressLine::clear() {
  if (visible_) std::cerr << "\r\033[K" << std::flush;
  visible_ = false;
}

}  // namespace example
