// The checks that read the data, and the throwing of errors.
#pragma once

#include "unnorm/core/checks.hpp"

namespace unnorm::detail {

/// A vectorised test of contiguous memory. False means only that each entry must be tested.
template <class Scalar>
bool known_finite(Strided<const Scalar> x, Index first, Index rows, Index columns) {
  if (x.column_stride == 1 && x.row_stride == columns) {
    return all_finite(&x(first, 0), rows * columns);
  }
  bool finite = x.row_stride == 1 || x.column_stride == 1;
  if (x.row_stride == 1) {
    for (Index j = 0; finite && j < columns; ++j) finite = all_finite(&x(first, j), rows);
  } else {
    for (Index i = 0; finite && i < rows; ++i) finite = all_finite(&x(first + i, 0), columns);
  }
  return finite;
}

UNNORM_INLINE void Check::throw_invalid(std::initializer_list<Printable> parts) const {
  throw std::invalid_argument(text("unnorm::", function_, ": ", joined(parts)));
}

UNNORM_INLINE void Check::throw_fit_error(Cause cause,
                                          std::initializer_list<Printable> parts) const {
  throw FitError(text("unnorm::", function_, ": ", joined(parts)), cause);
}

UNNORM_INLINE void Check::finite(std::string_view argument, const DataView& x, int threads) const {
  if (x.cols() == 0) return;
  constexpr Index kRowsPerItem = 16 * kBlockRows;  // rows enough to repay handing them to a thread
  parallel_for((x.rows() + kRowsPerItem - 1) / kRowsPerItem, threads, [&](Index item, int) {
    const Index first = item * kRowsPerItem;
    const Index count = std::min(kRowsPerItem, x.rows() - first);
    if (x.visit([&](auto at) { return known_finite(at, first, count, x.cols()); })) return;
    for (Index i = first; i < first + count; ++i) {
      for (Index j = 0; j < x.cols(); ++j) {
        if (is_finite(x(i, j))) continue;
        refuse(argument, " is ", x(i, j), " at row ", row(i), ", column ", j,
               ", but must be finite");
      }
    }
  });
}

UNNORM_INLINE void Check::weights(std::string_view argument, const Eigen::VectorXd& weights,
                                  Index rows, const Part& part) const {
  if (weights.size() == 0 && !part.weighted) return;
  size(argument, weights.size(), rows);
  double sum = 0;
  for (Index i = 0; i < rows; ++i) {
    sum += weights[i];
    if (is_finite(weights[i]) && weights[i] >= 0) continue;
    refuse(argument, " is ", weights[i], " at row ", i, ", but must be finite and not negative");
  }
  positive(text("the sum of ", argument), part.ranks.reduced(sum));
}

UNNORM_INLINE Eigen::VectorXd as_vector(const Check& check, std::string_view argument,
                                        const DataView& x) {
  check.not_empty(argument, x);
  if (x.rows() > 1 && x.cols() > 1) {
    check.refuse(argument, " is a ", x.rows(), " × ", x.cols(), " matrix, but must be a vector");
  }
  Eigen::VectorXd copy(x.rows() * x.cols());
  for (Index i = 0; i < copy.size(); ++i) copy[i] = x.cols() == 1 ? x(i, 0) : x(0, i);
  return copy;
}

}  // namespace unnorm::detail
