// The copying of rows from the caller's layout into blocks.
#pragma once

#include <cstring>

#include "unnorm/core/data_view.hpp"

namespace unnorm {
namespace detail {

/// The rows that are copied at once: two cache lines of doubles.
inline constexpr Index kCopiedRows = 16;

/// A fixed length and no aliasing let the compiler vectorise this even at -O2.
template <class Source, class Target, class Convert>
[[gnu::always_inline]] inline void copy_strip(const Source* __restrict source, Index stride,
                                              Target* __restrict target, Index column,
                                              Convert convert) {
  Target values[kCopiedRows];
#pragma GCC unroll 16
  for (Index i = 0; i < kCopiedRows; ++i)
    values[i] = static_cast<Target>(convert(source[i * stride], column));
  std::memcpy(target, values, sizeof values);
}

}  // namespace detail

template <Real Scalar, class Convert>
void DataView::load_converted(Index block, Block<Scalar>& out, Convert convert) const {
  using detail::kCopiedRows;
  out.resize(Eigen::NoChange, columns_);
  const Index count = detail::rows_in_block(rows_, block);
  visit([&](auto x) {
    x.data = &x(block * kBlockRows, 0);
    const Index in_strips = count - count % kCopiedRows;
    if (row_stride_ == 1) {
      // Processors follow only a few streams of memory by themselves, so ask for the next block.
      const bool fetch = columns_ > 4 && columns_ <= 256 && (block + 2) * kBlockRows <= rows_;
      for (Index j = 0; j < columns_; ++j) {
        for (Index i = 0; i < in_strips; i += kCopiedRows) {
          if (fetch) {
            simd::prefetch(&x(i + kBlockRows, j));
            simd::prefetch(&x(i + kBlockRows + kCopiedRows / 2, j));
          }
          detail::copy_strip(&x(i, j), 1, &out(i, j), j, convert);
        }
      }
    } else {
      // The processor's own prefetcher loses track of a transposition.
      const bool fetch = column_stride_ == 1 && row_stride_ == columns_ && columns_ <= 256 &&
                         (block + 2) * kBlockRows <= rows_;
      // A few rows at a time, so that both sides of a transposition stay in cache.
      for (Index i = 0; i < in_strips; i += kCopiedRows) {
        for (Index j = 0; j < columns_; ++j) {
          if (fetch) {
            simd::prefetch(&x(i + kBlockRows, 0) + j * kCopiedRows);
            simd::prefetch(&x(i + kBlockRows, 0) + j * kCopiedRows + kCopiedRows / 2);
          }
          detail::copy_strip(&x(i, j), x.row_stride, &out(i, j), j, convert);
        }
      }
    }
    for (Index j = 0; in_strips < count && j < columns_; ++j) {
      for (Index i = in_strips; i < count; ++i)
        out(i, j) = static_cast<Scalar>(convert(x(i, j), j));
    }
  });
  if (count == kBlockRows) return;
  for (Index j = 0; j < columns_; ++j) {
    std::fill(out.col(j).data() + count, out.col(j).data() + kBlockRows, out(count - 1, j));
  }
}

template <Real Scalar>
void DataView::load(Index block, Block<Scalar>& out) const {
  load_converted(block, out, [](auto value, Index) { return value; });
}

template <Real Scalar>
void DataView::load(Index block, Block<Scalar>& out, const Eigen::VectorXd& shift,
                    const Eigen::VectorXd& scale) const {
  load_converted(block, out, [by = shift.data(), times = scale.data()](double value, Index column) {
    return (value - by[column]) * times[column];
  });
}

template <Real Scalar>
Matrix<Scalar> DataView::gather(std::span<const Index> chosen) const {
  // A piece of rows at a time: the columns of the result may lie a multiple of 4 KiB apart, where
  // the cache cannot hold a row.
  using detail::kCopiedRows;
  Matrix<Scalar> out(std::ssize(chosen), columns_);
  visit([&](auto x) {
    // Rows in random order each miss the cache, so all of a piece are asked for at once.
    const Index in_line = x.column_stride == 1 ? 64 / sizeof(*x.data) : 1;
    const auto fetch = [&](Index first) {
      for (Index i = first; i < std::min(first + kCopiedRows, out.rows()); ++i) {
        for (Index j = 0; j < columns_; j += in_line) simd::prefetch(&x(chosen[i], j));
        simd::prefetch(&x(chosen[i], columns_ - 1));
      }
    };
    for (Index first = 0; first < out.rows() && columns_ > 0; first += kCopiedRows) {
      fetch(first + kCopiedRows);
      const Index last = std::min(first + kCopiedRows, out.rows());
      for (Index j = 0; j < columns_; ++j) {
        for (Index i = first; i < last; ++i) out(i, j) = static_cast<Scalar>(x(chosen[i], j));
      }
    }
  });
  return out;
}

}  // namespace unnorm
