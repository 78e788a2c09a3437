// The rows of a matrix that are held out, and the order in which training reads the others.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Of `count` rows that are taken evenly from all ranks: how many come from those before this one,
/// and how many from its own `rows`. The offset, in [0, 1), decides the rounding.
inline std::pair<Index, Index> share_of(Index count, const Part& part, Index rows,
                                        double offset = 0.5) {
  if (!part.is_spread()) return {0, count};
  const auto up_to = [&](Index row) {
    const double exact =
        static_cast<double>(row) * static_cast<double>(count) / static_cast<double>(part.total);
    return row == part.total ? count : static_cast<Index>(exact + offset);
  };
  return {up_to(part.first), up_to(part.first + rows) - up_to(part.first)};
}

class RowSplit {
 public:
  /// Enough rows to hold out of any number.
  static constexpr Index kEnough = 8192;

  /// Holds out `count` random rows; 0 means a tenth, up to kEnough. `keep_copies_together` puts all
  /// copies of a row on one side, so that a flexible density gains nothing on the held-out rows by
  /// memorising the others.
  RowSplit(const Check& check, const DataView& X, Index count, std::uint64_t seed,
           bool keep_copies_together = false, std::string_view name = "the number of rows of X")
      : RowSplit(X.rows(), 0, seed + X.ranks().rank()) {
    if (count == 0) count = std::min(kEnough, (X.total_rows() + 9) / 10);
    check.that(count < X.total_rows(), name, X.total_rows(), "more than the ", count,
               " that are held out");
    count = share_of(count, X.part(), X.rows()).second;
    random_.shuffle(order_);
    if (keep_copies_together) count = group_copies(check, X, count);
    held_out_.assign(order_.end() - count, order_.end());
    order_.resize(X.rows() - count);
    if (keep_copies_together) random_.shuffle(order_);
  }

  /// For rows that are in random order already, and end with those to hold out.
  RowSplit(Index training, Index held_out, std::uint64_t seed)
      : random_(seed, "batches"), order_(training), held_out_(held_out) {
    std::iota(order_.begin(), order_.end(), 0);
    std::iota(held_out_.begin(), held_out_.end(), training);
  }

  /// The number of rows to train on.
  Index size() const { return std::ssize(order_); }
  std::span<const Index> held_out() const { return held_out_; }
  /// Up to `count` different training rows.
  std::span<const Index> peek(Index count) const {
    return std::span(order_).first(std::min(count, size()));
  }

  /// Uses none of the rows that pass this test, unless those are more than a twentieth.
  template <class Test>
  void leave_out(const Test& test) {
    for (std::vector<Index>* rows : {&order_, &held_out_}) {
      if (20 * std::ranges::count_if(*rows, test) <= std::ssize(*rows)) std::erase_if(*rows, test);
    }
  }

  /// The next training rows, in a new random order on each pass.
  std::vector<Index> next(Index count) {
    std::vector<Index> chosen(count);
    for (Index& row : chosen) {
      if (position_ == size()) {
        random_.shuffle(order_);
        position_ = 0;
      }
      row = order_[position_++];
    }
    return chosen;
  }

 private:
  /// Moves each row beside its first copy, and returns `count`, raised so as to cut no group.
  Index group_copies(const Check& check, const DataView& X, Index count) {
    const auto before = [&](Index a, Index b) {
      Index j = 0;
      while (j + 1 < X.cols() && X(a, j) == X(b, j)) ++j;
      return X(a, j) < X(b, j);
    };
    std::vector<Index> sorted(X.rows());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::stable_sort(sorted.begin(), sorted.end(), before);
    std::vector<Index> place(X.rows());  // of a row's group in the new order
    for (Index i = 0; i < X.rows(); ++i) {
      const bool repeats = i > 0 && !before(sorted[i - 1], sorted[i]);
      place[sorted[i]] = repeats ? place[sorted[i - 1]] : order_[sorted[i]];
    }
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index a, Index b) { return place[a] < place[b]; });
    Index kept = X.rows() - count;
    while (kept > 0 && place[order_[kept - 1]] == place[order_[kept]]) --kept;
    if (kept == 0) check.refuse("nearly all rows of X are copies of one, so none is left to fit");
    return X.rows() - kept;
  }

  Random random_;
  std::vector<Index> order_;
  std::vector<Index> held_out_;
  Index position_ = 0;
};

}  // namespace unnorm::detail
