// Training in which a step touches only a few rows of a large table.
//
// Threads that wrote to any row at will would race, and no two runs would agree. Here a round has
// two halves. First a fixed number of senders find the work, and post each item to the mailbox of
// the rows that it changes. Then mailboxes that share no row are opened side by side, each in the
// order of the senders. So no lock is needed, and the result does not depend on the threads.
#pragma once

#include <atomic>
#include <cstring>
#include <vector>

#include "unnorm/core/large_pages.hpp"
#include "unnorm/core/parallel.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Rows of floats that begin on cache lines, and are padded with zeros to whole packets.
class RowTable {
 public:
  RowTable() = default;

  /// All zeros.
  UNNORM_LAZY RowTable(Index rows, Index columns)
      : rows_(rows), width_(padded(columns)), stride_((width_ + kLine - 1) / kLine * kLine) {
    allocate_in_large_pages(storage_, rows * stride_ + kLine);
    storage_.setZero();
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data()) / sizeof(float);
    first_ = static_cast<Index>((kLine - address % kLine) % kLine);
  }

  /// The length of a row of so many columns, with its padding.
  static constexpr Index padded(Index columns) {
    return (columns + simd::kLanes<float> - 1) / simd::kLanes<float> * simd::kLanes<float>;
  }

  Index rows() const { return rows_; }
  Index width() const { return width_; }
  float* operator[](Index row) { return storage_.data() + first_ + row * stride_; }
  const float* operator[](Index row) const { return storage_.data() + first_ + row * stride_; }

  /// Asks for a row, which is about to be used.
  [[gnu::always_inline]] void prefetch(Index row) const {
    for (Index j = 0; j < width_; j += kLine) simd::prefetch((*this)[row] + j);
  }

  /// Asks for a row that is about to be changed.
  [[gnu::always_inline]] void prefetch_to_write(Index row) const {
    for (Index j = 0; j < width_; j += kLine) simd::prefetch_to_write((*this)[row] + j);
  }

  /// So many columns, from `first` on, as a matrix.
  auto columns(Index first, Index count) {
    return Eigen::Map<RowMajorMatrix<float>, 0, Eigen::OuterStride<>>(
        (*this)[0] + first, rows_, count, Eigen::OuterStride<>(stride_));
  }

  /// Fills those columns with numbers that are uniform on ±reach.
  UNNORM_LAZY void randomize(Index first, Index count, float reach, Random random) {
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = first; j < first + count; ++j) {
        (*this)[i][j] = reach * (2 * random.uniform<float>() - 1);
      }
    }
  }

 private:
  static constexpr Index kLine = 64 / sizeof(float);

  Index rows_ = 0;
  Index width_ = 0;
  Index stride_ = 0;
  Index first_ = 0;
  Eigen::VectorXf storage_;
};

/// The work of a round, sorted by the rows that it changes.
template <class Item>
class Mailboxes {
 public:
  Mailboxes(Index senders, Index boxes, int threads)
      : threads_(threads), outboxes_(senders, Outbox(boxes)), opened_(threads) {}

  /// A sender's items for each mailbox.
  using Outbox = std::vector<std::vector<Item>>;

  /// Empties the mailboxes, and calls send(sender, thread, outbox) for each sender.
  template <class Send>
  void fill(const Send& send) {
    parallel_for(std::ssize(outboxes_), threads_, [&](Index sender, int thread) {
      for (std::vector<Item>& items : outboxes_[sender]) {
        // Another thread may have read these. To take them back in order is quicker than one by
        // one.
        std::ranges::fill(items, Item{});
        items.clear();
      }
      send(sender, thread, outboxes_[sender]);
    });
  }

  /// Calls receive(box, thread, items) for the mailboxes box_of(0), …, box_of(count − 1), which
  /// must share no row.
  template <class BoxOf, class Receive>
  void open(Index count, const BoxOf& box_of, const Receive& receive) {
    // A thread begins with the same numbers each time, since their rows are in its cache. Then it
    // helps the next thread, from the far end.
    std::vector<std::atomic<bool>> taken(count);
    const Index team = std::min<Index>(thread_count(threads_), count);
    parallel_for(count, threads_, [&](Index, int thread) {
      Index number = (thread + 1) * count / team - 1;
      const Index own = number + 1 - thread * count / team;
      for (Index tried = 1; taken[number].exchange(true); ++tried) {
        number = tried < own ? number - 1 : (thread * count / team + tried) % count;
      }
      const Index box = box_of(number);
      std::vector<Item>& items = opened_.get(thread);
      items.clear();
      for (const Outbox& sent : outboxes_)
        items.insert(items.end(), sent[box].begin(), sent[box].end());
      receive(box, thread, items);
    });
  }

 private:
  int threads_;
  std::vector<Outbox> outboxes_;
  PerThread<std::vector<Item>> opened_;
};

}  // namespace unnorm::detail
