// How a fit reports while it runs, and why it stops.
#pragma once

#include <functional>
#include <ostream>
#include <string_view>

#include "unnorm/core/linkage.hpp"

namespace unnorm {

/// The state of a running fit.
struct Progress {
  std::string_view stage{};  ///< What the fit is doing, in a word or two.
  int iteration = 0;         ///< Iterations finished in this stage.
  double loss = 0;           ///< The value being minimised.
};

/// Called on the caller's thread after each iteration. Returning false cancels the fit, which then
/// gives its best iterate with Status::cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Why an iteration stopped.
enum class Status {
  converged,        ///< The stopping rule of the options was met.
  iteration_limit,  ///< `max_iterations` ran out first.
  stalled,          ///< No step lowers the loss, although the gradient promises that one should.
  cancelled,        ///< The progress callback returned false.
  data_ended,       ///< A callback ran out of rows first.
};

/// Prints the status in words.
inline std::ostream& operator<<(std::ostream& stream, Status status) {
  switch (status) {
    case Status::converged:
      return stream << "converged";
    case Status::iteration_limit:
      return stream << "iteration limit reached";
    case Status::stalled:
      return stream << "stalled: no step lowers the loss";
    case Status::cancelled:
      return stream << "cancelled";
    case Status::data_ended:
      return stream << "the data ended";
  }
  return stream;
}

namespace detail {

/// The caller's callback over all the parts of one fit. Once it has cancelled, it is not called
/// again, and every later part is cancelled at its first report.
class Monitor {
 public:
  explicit Monitor(ProgressCallback callback = {}) : callback_(std::move(callback)) {}

  /// Whether the fit should go on.
  bool report(const Progress& now) {
    cancelled_ = cancelled_ || (callback_ && !callback_(now));
    return !cancelled_;
  }

  /// The callback for a part whose iterations follow `done` others. It refers to this object.
  UNNORM_LAZY ProgressCallback after(int done = 0) {
    return [this, done](const Progress& now) {
      return report({now.stage, done + now.iteration, now.loss});
    };
  }

  bool cancelled() const { return cancelled_; }

 private:
  ProgressCallback callback_;
  bool cancelled_ = false;
};

}  // namespace detail

}  // namespace unnorm
