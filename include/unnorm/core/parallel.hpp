// Threads. This file and its definitions alone use OpenMP. Nothing computed through them depends
// on the number of threads.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "unnorm/core/types.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace unnorm::detail {

/// While one of these lives, Eigen's products stay on the calling thread. Eigen's own threading
/// changes their rounding with the thread count, so each entry point that multiplies holds one.
class SerialEigen {
 public:
#ifdef _OPENMP
  SerialEigen() : outer_(std::exchange(offered_, offered())), restored_(omp_get_max_threads()) {
    omp_set_num_threads(1);
  }
  ~SerialEigen() {
    omp_set_num_threads(restored_);
    offered_ = outer_;
  }
  /// The threads that OpenMP offered before the outermost guard set them to one.
  static int offered() {
    return offered_ > 0 ? offered_ : omp_get_max_threads();
  }
#else
  SerialEigen() {}  // NOLINT(modernize-use-equals-default): or a guard counts as unused
#endif
  SerialEigen(const SerialEigen&) = delete;
  SerialEigen& operator=(const SerialEigen&) = delete;

#ifdef _OPENMP
 private:
  static inline thread_local int offered_ = 0;
  int outer_;
  int restored_;
#endif
};

/// How many threads an option `threads` stands for: all on offer for 0, and one inside the
/// caller's own parallel region. OpenMP ends the process if it cannot start a thread, so a request
/// is capped at the processors, or at what OpenMP offers if that is more.
inline int thread_count([[maybe_unused]] int threads) {
#ifdef _OPENMP
  constexpr int kAlwaysGranted = 4;  // so that a machine with one core can test threads too
  static const int processors = std::max(omp_get_num_procs(), kAlwaysGranted);
  const int offered = SerialEigen::offered();
  if (omp_in_parallel() == 0) {
    return threads > 0 ? std::min(threads, std::max(processors, offered)) : offered;
  }
#endif
  return 1;
}

/// A reference to the body of a loop. The loop is then compiled once, however many bodies there
/// are.
template <class... Arguments>
class LoopBody {
 public:
  template <class Body>
  LoopBody(const Body& body)
      : body_(&body), call_([](const void* at, Arguments... arguments) {
          (*static_cast<const Body*>(at))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(body_, arguments...); }

 private:
  const void* body_;
  void (*call_)(const void*, Arguments...);
};

/// Calls body(item, thread) for each item in [0, count), with thread < thread_count(threads).
/// If bodies throw, the exception of the lowest item reaches the caller.
void parallel_for(Index count, int threads, LoopBody<Index, int> body);

/// A running total that a body of parallel_sum adds to.
using Totals = Eigen::Map<Eigen::VectorXd, Eigen::AlignedMax>;

/// `size` totals over the items in [0, count): body(item, thread, totals) adds one item's share.
/// Items are cut into chunks by `count` and `size` alone, and the chunks are added in order, so the
/// rounding is the same whichever thread takes which. A chunk has at least `min_chunk` items.
UNNORM_LAZY Eigen::VectorXd parallel_sum(Index count, Index size, int threads,
                                         LoopBody<Index, int, Totals&> body, Index min_chunk = 1);

/// Scratch space for each thread of a parallel loop. A thread allocates its own on first use, which
/// keeps it off the others' cache lines.
template <class T>
class PerThread {
 public:
  explicit PerThread(int threads) : slots_(static_cast<std::size_t>(thread_count(threads))) {}

  /// This thread's T, which the first call constructs from the arguments.
  template <class... Arguments>
  T& get(int thread, const Arguments&... arguments) {
    auto& slot = slots_[static_cast<std::size_t>(thread)];
    if (!slot) slot = std::make_unique<T>(arguments...);
    return *slot;
  }

 private:
  std::vector<std::unique_ptr<T>> slots_;
};

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/core/parallel_impl.hpp"
#endif
