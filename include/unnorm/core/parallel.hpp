// Threads. This is the only file that knows OpenMP. Nothing computed through it depends on the
// number of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <memory>
#include <mutex>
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
  /// The threads that OpenMP offered before the outermost guard took them away.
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

/// Calls body(item, thread) for each item in [0, count), with thread < thread_count(threads).
/// If bodies throw, the exception of the lowest item reaches the caller.
template <class Body>
void parallel_for(Index count, [[maybe_unused]] int threads, const Body& body) {
#ifdef _OPENMP
  const int team = static_cast<int>(std::min<Index>(thread_count(threads), count));
  if (team > 1) {
    std::atomic<Index> first_failed = count;
    std::exception_ptr failure;
    std::mutex failure_mutex;
    const Index batch = std::max<Index>(1, count / (32 * team));
#pragma omp parallel num_threads(team)
    {
      omp_set_num_threads(1);
#pragma omp for schedule(dynamic, batch) nowait
      for (Index item = 0; item < count; ++item) {
        if (item > first_failed.load(std::memory_order_relaxed)) continue;
        try {
          body(item, omp_get_thread_num());
        } catch (...) {
          const std::lock_guard lock(failure_mutex);
          if (item < first_failed) {
            first_failed = item;
            failure = std::current_exception();
          }
        }
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  const SerialEigen serial;
  for (Index item = 0; item < count; ++item) body(item, 0);
}

/// A running total that a body of parallel_sum adds to.
using Totals = Eigen::Map<Eigen::VectorXd, Eigen::AlignedMax>;

/// Adds the first `count` columns of `parts` to `sum`, in order.
UNNORM_LAZY void add_columns(const Eigen::MatrixXd& parts, Index count, int threads,
                             Eigen::VectorXd& sum) {
  constexpr Index kSegment = 2048;  // stays in the first-level cache
  parallel_for((sum.size() + kSegment - 1) / kSegment, threads, [&](Index segment, int) {
    const Index first = segment * kSegment;
    const Index length = std::min(kSegment, sum.size() - first);
    for (Index j = 0; j < count; ++j) {
      sum.segment(first, length) += parts.col(j).segment(first, length);
    }
  });
}

/// `size` totals over the items in [0, count): body(item, thread, totals) adds one item's share.
/// Items are cut into chunks by `count` and `size` alone, and the chunks are added in order, so the
/// rounding is the same however they are dealt out. A chunk has at least `min_chunk` items.
template <class Body>
Eigen::VectorXd parallel_sum(Index count, Index size, int threads, const Body& body,
                             Index min_chunk = 1) {
  constexpr Index kMaxChunks = 64;
  constexpr Index kCachedTotals = Index{1} << 20;     // 8 MB
  constexpr Index kMaxStoredTotals = Index{1} << 27;  // 1 GB
  const Index stride = (size / 16 + 2) * 16;  // keeps chunks aligned, on cache lines of their own
  const Index most = std::clamp<Index>(count / min_chunk, 1, kMaxChunks);
  const Index cached = std::clamp<Index>(kCachedTotals / stride, 2, kMaxChunks);
  // Chunks beyond the cache each cost a pass over memory, which four items repay. They run in waves
  // of one for each thread, and a power of two leaves no thread idle in the last wave.
  const auto repaid = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(count / 4)));
  const Index chunks = std::min(most, std::max(cached, repaid));
  const Index team = std::min<Index>(thread_count(threads), 2 + kMaxStoredTotals / stride);
  const Index wave = chunks <= cached ? chunks : std::min(chunks, team);
  const auto first_item = [&](Index chunk) {
    return count / chunks * chunk + std::min(chunk, count % chunks);
  };
  Eigen::MatrixXd partial(stride, wave);
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(size);
  for (Index done = 0; done < chunks; done += wave) {
    const Index running = std::min(wave, chunks - done);
    parallel_for(running, threads, [&](Index slot, int thread) {
      Totals totals(partial.col(slot).data(), size);
      totals.setZero();
      const Index last = first_item(done + slot + 1);
      for (Index item = first_item(done + slot); item < last; ++item) body(item, thread, totals);
    });
    add_columns(partial, running, chunks <= cached ? 1 : threads, sum);
  }
  return sum;
}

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
