// The caller's data, seen in the coordinates that ICA works in.
#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/whitening.hpp"

namespace unnorm::detail {

/// Sources s = unmixing · z + offset, where z is the whitened data.
struct Frame {
  Eigen::MatrixXd unmixing;
  Eigen::VectorXd offset;
  /// If it has columns, this matrix times standard normal noise is added to s.
  Eigen::MatrixXd dither;

  static Frame identity(Index size) {
    return {Eigen::MatrixXd::Identity(size, size), Eigen::VectorXd::Zero(size),
            Eigen::MatrixXd(size, 0)};
  }

  /// The frame of matrix · s.
  UNNORM_LAZY Frame then(const Eigen::MatrixXd& matrix) const {
    return {matrix * unmixing, matrix * offset, matrix * dither};
  }
};

/// Rows of the recording, in rising order.
using RowList = std::vector<Index>;

/// The rows 0, …, count − 1.
inline RowList first_rows(Index count) {
  RowList rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The place of a row in a list that holds it.
inline Index position_of(const RowList& rows, Index row) {
  return std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
}

inline bool contains(const RowList& rows, Index row) {
  return std::binary_search(rows.begin(), rows.end(), row);
}

/// The rows that are not among `removed`.
inline RowList without(const RowList& rows, const RowList& removed) {
  RowList kept;
  kept.reserve(rows.size());
  std::set_difference(rows.begin(), rows.end(), removed.begin(), removed.end(),
                      std::back_inserter(kept));
  return kept;
}

/// The rows whose place in the list passes a test.
template <class Test>
RowList rows_where(const RowList& rows, const Test& test) {
  RowList kept;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    if (test(k)) kept.push_back(rows[k]);
  }
  return kept;
}

/// At most `count` of the rows, from all over the recording.
inline RowList subsample(const RowList& rows, Index count, Random& random) {
  RowList chosen = random.subsample(std::ssize(rows), count);
  for (Index& row : chosen) row = rows[row];
  return chosen;
}

/// Data and its whitening.
struct Recording {
  const DataView& data;
  const Whitening& whitening;
  int threads = 0;

  Index sources() const { return whitening.forward.rows(); }

  /// The chosen rows in a frame. They are computed in double and kept in float: at about unit size,
  /// its rounding is far below any sampling error, and it halves both time and memory.
  UNNORM_LAZY PointSet<float> points(const RowList& rows, const Frame& frame) const {
    const Eigen::MatrixXd map = frame.unmixing * whitening.forward;
    PointSet<float> set(std::ssize(rows));
    PerThread<std::array<Block<double>, 2>> scratch(threads);
    parallel_for(set.blocks(), threads, [&](Index b, int thread) {
      Block<double>& centred = scratch.get(thread)[0];
      Block<double>& mapped = scratch.get(thread)[1];
      load(std::span(rows).subspan(b * kBlockRows, set.rows_in(b)), centred);
      multiply(centred, map, mapped);
      if (frame.dither.cols() > 0) {
        Block<double> noise(kBlockRows, sources());
        Random(0, "dither", rows[b * kBlockRows]).fill_normal(noise);
        multiply(noise, frame.dither, centred);
        mapped += centred;
      }
      set.points[b] = (mapped.rowwise() + frame.offset.transpose()).cast<float>();
    });
    return set;
  }

 private:
  UNNORM_LAZY void load(std::span<const Index> rows, Block<double>& out) const {
    out.resize(Eigen::NoChange, data.cols());
    data.visit([&](auto x) {
      for (Index j = 0; j < out.cols(); ++j) {
        double* column = out.col(j).data();
        const double mean = whitening.mean[j];
        for (const Index row : rows) *column++ = x(row, j) - mean;
        std::fill(column, out.col(j).data() + kBlockRows, column[-1]);
      }
    });
  }
};

/// Replaces each point s by matrix · s.
UNNORM_LAZY void apply(const Eigen::MatrixXd& matrix, PointSet<float>& set, int threads) {
  const Eigen::MatrixXf rounded = matrix.cast<float>();
  PerThread<Block<float>> scratch(threads);
  parallel_for(set.blocks(), threads, [&](Index b, int thread) {
    multiply(set.points[b], rounded, scratch.get(thread));
    set.points[b] = scratch.get(thread);
  });
}

/// A frame after `frame` in which these rows have mean 0 and covariance I, if they have full rank.
UNNORM_LAZY std::optional<Frame> whitened_on(const Recording& recording, const RowList& rows,
                                             const Frame& frame) {
  const Index size = recording.sources();
  const PointSet<float> set = recording.points(rows, frame);
  const auto load = [&](Index b, Block<double>& out) {
    out = set.points[b].cast<double>();
    out.bottomRows(kBlockRows - set.rows_in(b)).setZero();
  };
  const CrossProducts total = cross_products(set.blocks(), size, load, recording.threads);
  const auto count = static_cast<double>(set.count);
  const Eigen::VectorXd mean = total.sums / count;
  const Cholesky cholesky(total.products / count - mean * mean.transpose());
  if (!cholesky.succeeded()) return std::nullopt;
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  for (Index j = 0; j < size; ++j) cholesky.solve_lower(&inverse(0, j), j);
  // A direction of deviation under 10⁻⁶ holds only the rounding to float.
  if (!(inverse.norm() < 1e6)) return std::nullopt;
  return Frame{frame.unmixing, frame.offset - mean, frame.dither}.then(inverse);
}

}  // namespace unnorm::detail
