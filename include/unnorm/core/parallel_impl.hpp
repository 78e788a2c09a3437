// The parallel loop, and the sum whose rounding does not depend on the threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>

#include "unnorm/core/parallel.hpp"

namespace unnorm::detail {

UNNORM_INLINE void parallel_for(Index count, [[maybe_unused]] int threads,
                                LoopBody<Index, int> body) {
#ifdef _OPENMP
  const int team = static_cast<int>(std::min<Index>(thread_count(threads), count));
  if (team > 1) {
    std::atomic<Index> first_failed = count;
    std::exception_ptr failure;
    // 32 batches for each thread balance the load, and are few enough to hand out cheaply.
    const Index batch = std::max<Index>(1, count / (32 * team));
    const auto run = [&](Index item) {
      if (item > first_failed.load(std::memory_order_relaxed)) return;
      try {
        body(item, omp_get_thread_num());
      } catch (...) {
#pragma omp critical(unnorm_failure)
        if (item < first_failed) {
          first_failed = item;
          failure = std::current_exception();
        }
      }
    };
#pragma omp parallel num_threads(team)
    {
      omp_set_num_threads(1);
      // With one item for each, a thread gets the same item in every call, and finds it in cache.
      if (count == team) {
#pragma omp for schedule(static) nowait
        for (Index item = 0; item < count; ++item) run(item);
      } else {
#pragma omp for schedule(dynamic, batch) nowait
        for (Index item = 0; item < count; ++item) run(item);
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  const SerialEigen serial;
  for (Index item = 0; item < count; ++item) body(item, 0);
}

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

template <class>
Eigen::VectorXd parallel_sum(Index count, Index size, int threads,
                             LoopBody<Index, int, Totals&> body, Index min_chunk) {
  constexpr Index kMaxChunks = 64;                    // the most threads that a sum can keep busy
  constexpr Index kCachedTotals = Index{1} << 20;     // 8 MB, a share of the last-level cache
  constexpr Index kMaxStoredTotals = Index{1} << 27;  // 1 GB
  const Index stride = (size / 16 + 2) * 16;  // keeps chunks aligned, on cache lines of their own
  const Index most = std::clamp<Index>(count / min_chunk, 1, kMaxChunks);
  const Index cached = std::clamp<Index>(kCachedTotals / stride, 2, kMaxChunks);
  // Chunks beyond the cache each cost a pass over memory, so each gets at least four items. They
  // run in rounds of one for each thread, and a power of two leaves no thread idle in the last.
  const auto of_four_items =
      static_cast<Index>(std::bit_floor(static_cast<std::size_t>(count / 4)));
  const Index chunks = std::min(most, std::max(cached, of_four_items));
  const Index team = std::min<Index>(thread_count(threads), 2 + kMaxStoredTotals / stride);
  const Index per_round = chunks <= cached ? chunks : std::min(chunks, team);
  const auto first_item = [&](Index chunk) {
    return count / chunks * chunk + std::min(chunk, count % chunks);
  };
  Eigen::MatrixXd partial(stride, per_round);
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(size);
  for (Index done = 0; done < chunks; done += per_round) {
    const Index running = std::min(per_round, chunks - done);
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

}  // namespace unnorm::detail
