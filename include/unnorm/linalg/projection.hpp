// The linear maps between data and scores, a block at a time.
#pragma once

#include <atomic>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/large_pages.hpp"

namespace unnorm::detail {

/// For up to so many rows, a block would be nearly all padding.
inline constexpr Index kRowsOneByOne = 16;

/// The columns of a block that stay in cache while all outputs are made from them.
inline constexpr Index kWindowColumns = 96;

/// Adds (the `inputs` columns at `block`) · weights to `sum`, or sets it if this is the first part.
/// weights(i, j) belongs to output i.
template <Real Scalar>
void add_product(const Scalar* block, Index inputs, Strided<const Scalar> weights, bool is_first,
                 Block<Scalar>& sum, Block<Scalar>& scratch) {
  if (is_first) return multiply_columns<Scalar>(block, inputs, weights, sum.data(), sum.cols());
  scratch.resize(Eigen::NoChange, sum.cols());
  multiply_columns<Scalar>(block, inputs, weights, scratch.data(), sum.cols());
  sum += scratch;
}

/// Computes (x − shift) · scale · weightsᵀ in tiles of a block of rows by a window of columns, and
/// calls use(block, first column, tile) for each. One thread sees all tiles of a block, in order.
template <Real Scalar, class Use>
void project(const DataView& x, const Eigen::VectorXd& shift, const Eigen::VectorXd& scale,
             const Matrix<Scalar>& weights, int threads, const Use& use) {
  constexpr Index kOutputs = 192;  // columns of a tile, which stays in the second-level cache
  struct Workspace {
    std::vector<Block<Scalar>> windows;
    Block<Scalar> tile, scratch;
    Eigen::VectorXd shift, scale;
  };
  PerThread<Workspace> workspaces(threads);
  parallel_for(x.blocks(), threads, [&](Index block, int thread) {
    Workspace& work = workspaces.get(thread);
    work.windows.resize(x.cols() / kWindowColumns + 1);
    for (Index output = 0; output < weights.rows(); output += kOutputs) {
      work.tile.resize(Eigen::NoChange, std::min(kOutputs, weights.rows() - output));
      if (x.cols() == 0) work.tile.setZero();
      for (Index first = 0; first < x.cols(); first += kWindowColumns) {
        const Index inputs = std::min(kWindowColumns, x.cols() - first);
        // The windows are kept only if further outputs will need them.
        Block<Scalar>& window =
            work.windows[weights.rows() > kOutputs ? first / kWindowColumns : 0];
        if (output == 0) {
          work.shift = shift.segment(first, inputs);
          work.scale = scale.segment(first, inputs);
          x.middle_cols(first, inputs).load(block, window, work.shift, work.scale);
        }
        add_product<Scalar>(window.data(), inputs, {&weights(output, first), 1, weights.rows()},
                            first == 0, work.tile, work.scratch);
      }
      use(block, output, work.tile);
    }
  });
}

/// (x − shift) · scale · weightsᵀ + offset.
template <Real Scalar>
Matrix<Scalar> projected(const DataView& x, const Eigen::VectorXd& shift,
                         const Eigen::VectorXd& scale, const Matrix<Scalar>& weights,
                         const Vector<Scalar>& offset, int threads) {
  Matrix<Scalar> result;
  allocate_in_large_pages(result, x.rows(), weights.rows());
  if (x.rows() <= kRowsOneByOne) {
    Vector<Scalar> row(weights.rows());
    for (Index i = 0; i < x.rows(); ++i) {
      row.setZero();
      for (Index j = 0; j < x.cols(); ++j) {
        row += static_cast<Scalar>((x(i, j) - shift[j]) * scale[j]) * weights.col(j);
      }
      result.row(i) = row + offset;
    }
    return result;
  }
  project(x, shift, scale, weights, threads, [&](Index block, Index first, Block<Scalar>& tile) {
    for (Index j = 0; j < tile.cols(); ++j) tile.col(j).array() += offset[first + j];
    auto columns = result.middleCols(first, tile.cols());
    store_block(tile, block, columns);
  });
  return result;
}

/// Refuses x if it is not finite, which shows in any product of it, or if a row of it was too large
/// for the result to hold.
template <class Result>
void check_in_range(const Check& check, std::string_view argument, const DataView& x,
                    const Result& result, int threads) {
  std::atomic<bool> finite = true;
  constexpr Index kPart = Index{1} << 16;
  parallel_for((result.size() + kPart - 1) / kPart, threads, [&](Index part, int) {
    const Index first = part * kPart;
    if (!all_finite(result.data() + first, std::min(kPart, result.size() - first))) finite = false;
  });
  if (finite) return;
  check.finite(argument, x, threads);
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < result.cols(); ++j) {
      if (is_finite(result(i, j))) continue;
      check.refuse("row ", i, " of ", argument, " is so large that its result overflows");
    }
  }
}

}  // namespace unnorm::detail
