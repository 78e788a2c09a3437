// The rows that a network takes at once, and their way in and out.
#pragma once

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/large_pages.hpp"

namespace unnorm::detail {

/// A quarter of a block: so few rows that even a wide layer stays in cache, and that a batch keeps
/// several threads busy.
inline constexpr Index kStripRows = 64;

/// kStripRows samples, a row each. As in a Block, SIMD runs across samples.
template <class Scalar>
using Strip = Eigen::Matrix<Scalar, kStripRows, Eigen::Dynamic>;

/// One number for each sample of a strip.
template <class Scalar>
using StripColumn = Eigen::Array<Scalar, kStripRows, 1>;

/// The width of the panels in which inputs are transposed.
template <class Scalar>
inline constexpr Index kPanelWidth = kTilePackets* simd::kLanes<Scalar>;

/// How many strips hold `rows` samples.
constexpr Index strip_count(Index rows) {
  return (rows + kStripRows - 1) / kStripRows;
}

/// Transposes a square of packets: lane j of the packet at row(i) goes to to[j · stride + i].
template <class Scalar, class Row>
[[gnu::always_inline]] inline void transpose_square(const Row& row, Scalar* to, Index stride) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  constexpr std::make_index_sequence<kLanes> kAll;
  simd::Packet<Scalar> packets[kLanes];
#pragma GCC unroll 16
  for (Index i = 0; i < kLanes; ++i) packets[i] = simd::load(row(i));
    // Each round moves the lowest bit of an entry's column to the top of its row.
#pragma GCC unroll 4
  for (Index round = 1; round < kLanes; round *= 2) {
    simd::Packet<Scalar> next[kLanes];
#pragma GCC unroll 8
    for (Index i = 0; i < kLanes / 2; ++i) {
      next[i] = every_other<0>(packets[2 * i], packets[2 * i + 1], kAll);
      next[kLanes / 2 + i] = every_other<1>(packets[2 * i], packets[2 * i + 1], kAll);
    }
#pragma GCC unroll 16
    for (Index i = 0; i < kLanes; ++i) packets[i] = next[i];
  }
#pragma GCC unroll 16
  for (Index j = 0; j < kLanes; ++j) simd::store(to + j * stride, packets[j]);
}

/// Stores kPanelWidth columns of a strip, from `first` on, row by row. It fills up a last packet
/// with 0.
template <Real Scalar>
void transpose_panel(const Strip<Scalar>& x, Index first, Scalar* panel) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  constexpr Index kWidth = kPanelWidth<Scalar>;
  static constexpr Scalar kZeros[kStripRows] = {};
  for (Index j = first; j < std::min(first + kWidth, x.cols()); j += kLanes) {
    for (Index i = 0; i < kStripRows; i += kLanes) {
      const auto column = [&](Index k) { return j + k < x.cols() ? &x(i, j + k) : kZeros; };
      transpose_square(column, panel + i * kWidth + j - first, kWidth);
    }
  }
}

/// Copies up to kStripRows chosen rows to a strip, which is filled up with copies of the last.
template <Real Scalar>
void load_strip(const RowMajorMatrix<Scalar>& X, std::span<const Index> chosen,
                Strip<Scalar>& out) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  out.resize(Eigen::NoChange, X.cols());
  const Scalar* rows[kStripRows];
  for (Index i = 0; i < kStripRows; ++i)
    rows[i] = &X(chosen[std::min(i, std::ssize(chosen) - 1)], 0);
  const Index in_squares = X.cols() - X.cols() % kLanes;
  for (Index i = 0; i < kStripRows; i += kLanes) {
    // Rows in random order each miss the cache, so the next ones are asked for meanwhile.
    const Scalar* const* const later = rows + std::min(i + kLanes, kStripRows - kLanes);
    for (Index j = 0; j < in_squares; j += kLanes) {
      for (Index k = 0; k < kLanes; ++k) simd::prefetch(later[k] + j);
      transpose_square([&](Index k) { return rows[i + k] + j; }, &out(i, j), kStripRows);
    }
  }
  for (Index j = in_squares; j < X.cols(); ++j) {
    for (Index i = 0; i < kStripRows; ++i) out(i, j) = rows[i][j];
  }
}

/// `map_blocks` for networks. function(strip, index, rows) takes a Strip<double> of X, which it may
/// change, and returns the results of its first `rows` rows.
template <class Result, class Function>
Result map_strips(const DataView& X, Index columns, int threads, const Function& function) {
  Result result;
  allocate_in_large_pages(result, X.rows(), columns);
  PerThread<std::pair<Function, Strip<double>>> scratch(threads);
  const Strip<double> empty = Strip<double>::Zero(kStripRows, X.cols());
  parallel_for(strip_count(X.rows()), threads, [&](Index s, int thread) {
    auto& [own, strip] = scratch.get(thread, function, empty);
    const Index first = s * kStripRows;
    const Index rows = std::min(kStripRows, X.rows() - first);
    X.visit([&, &to = strip](auto x) {
      for (Index j = 0; j < X.cols(); ++j) {
        for (Index i = 0; i < rows; ++i) to(i, j) = x(first + i, j);
      }
    });
    result.middleRows(first, rows) =
        own(strip, s, rows).topRows(rows).matrix().template cast<typename Result::Scalar>();
  });
  return result;
}

}  // namespace unnorm::detail
