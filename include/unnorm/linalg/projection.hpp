// The linear maps between data and scores, a block at a time.
#pragma once

#include "unnorm/core/checks.hpp"

namespace unnorm::detail {

/// The columns of a block that stay in cache while all outputs are made from them.
inline constexpr Index kWindowColumns = 96;

/// sum += (the `inputs` columns at `block`) · weights, where weights(i, j) belongs to output i.
template <Real Scalar>
void add_product(const Scalar* block, Index inputs, Strided<const Scalar> weights,
                 Block<Scalar>& sum, Block<Scalar>& scratch) {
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
    Block<Scalar> window, tile, scratch;
    Eigen::VectorXd shift, scale;
  };
  PerThread<Workspace> workspaces(threads);
  parallel_for(x.blocks(), threads, [&](Index block, int thread) {
    Workspace& work = workspaces.get(thread);
    for (Index output = 0; output < weights.rows(); output += kOutputs) {
      work.tile.setZero(kBlockRows, std::min(kOutputs, weights.rows() - output));
      for (Index first = 0; first < x.cols(); first += kWindowColumns) {
        const Index inputs = std::min(kWindowColumns, x.cols() - first);
        work.shift = shift.segment(first, inputs);
        work.scale = scale.segment(first, inputs);
        x.middle_cols(first, inputs).load(block, work.window, work.shift, work.scale);
        add_product<Scalar>(work.window.data(), inputs,
                            {&weights(output, first), 1, weights.rows()}, work.tile, work.scratch);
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
  constexpr Index kFewRows = 16;  // for which a block would be nearly all padding
  Matrix<Scalar> result(x.rows(), weights.rows());
  if (x.rows() <= kFewRows) {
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

/// Refuses `argument` if a row of it was too large for the result to hold.
template <class Result>
void check_in_range(const Check& check, std::string_view argument, const Result& result) {
  if (all_finite(result)) return;
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < result.cols(); ++j) {
      if (is_finite(result(i, j))) continue;
      check.refuse("row ", i, " of ", argument, " is so large that its result overflows");
    }
  }
}

}  // namespace unnorm::detail
