// The checks that every entry point makes of its arguments.
#pragma once

#include <stdexcept>
#include <string_view>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/errors.hpp"
#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// Throws in the name of one public function. Rows and columns count from 0. Conditions are phrased
/// so that NaN fails them.
class Check {
 public:
  /// More threads than any machine has: a larger number is a mistake.
  static constexpr int kMaxThreads = 4096;

  explicit Check(std::string_view function) : function_(function) {}

  /// The same checks for a part of the caller's data that begins at this row.
  Check from_row(Index first) const {
    Check part = *this;
    part.first_row_ = first;
    return part;
  }

  /// The caller's number for a row of that part.
  Index row(Index i) const { return first_row_ + i; }

  /// Throws std::invalid_argument with these words.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw std::invalid_argument(text("unnorm::", function_, ": ", parts...));
  }

  /// Throws FitError with these words.
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FitError(text("unnorm::", function_, ": ", parts...));
  }

  /// Throws FitError with these words.
  template <class... Parts>
  [[noreturn]] void fail(Cause cause, const Parts&... parts) const {
    throw FitError(text("unnorm::", function_, ": ", parts...), cause);
  }

  /// Unless `holds`, says "<argument> is <value>, but must be <requirement>".
  template <class Value, class... Parts>
  void that(bool holds, std::string_view argument, const Value& value,
            const Parts&... requirement) const {
    if (!holds) refuse(argument, " is ", value, ", but must be ", requirement...);
  }

  void positive(std::string_view argument, double value) const {
    that(is_finite(value) && value > 0, argument, value, "positive and finite");
  }

  void non_negative(std::string_view argument, double value) const {
    that(is_finite(value) && value >= 0, argument, value, "finite and not negative");
  }

  void between(std::string_view argument, Index value, Index lowest, Index highest) const {
    that(lowest <= value && value <= highest, argument, value, "between ", lowest, " and ",
         highest);
  }

  void threads(int threads) const { between("options.threads", threads, 0, kMaxThreads); }

  void size(std::string_view argument, Index size, Index expected) const {
    if (size != expected) refuse(argument, " has ", size, " entries, but must have ", expected);
  }

  void columns(std::string_view argument, const DataView& x, Index expected) const {
    if (x.cols() == expected) return;
    refuse(argument, " has ", x.cols(), " columns, but must have ", expected,
           " (rows are samples)");
  }

  /// Every entry is finite. The message names the first row that is not.
  void finite(std::string_view argument, const DataView& x, int threads = 1) const {
    if (x.cols() == 0) return;
    constexpr Index kStretch = 16 * kBlockRows;
    parallel_for((x.rows() + kStretch - 1) / kStretch, threads, [&](Index stretch, int) {
      const Index first = stretch * kStretch;
      const Index count = std::min(kStretch, x.rows() - first);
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

  /// There is at least one row and one column.
  void not_empty(std::string_view argument, const DataView& x) const {
    if (x.rows() > 0 && x.cols() > 0) return;
    refuse(argument, " is empty (", x.rows(), " rows, ", x.cols(),
           " columns), but must have at least one row and one column");
  }

  /// Data to fit: not empty, and finite. Checks the option `threads` too.
  void data(std::string_view argument, const DataView& x, int thread_option = 1) const {
    threads(thread_option);
    not_empty(argument, x);
    finite(argument, x, thread_option);
  }

  /// Rows to score with something of known dimension. There may be none.
  void data_with_columns(std::string_view argument, const DataView& x, Index expected,
                         int thread_option = 1) const {
    columns(argument, x, expected);
    threads(thread_option);
    finite(argument, x, thread_option);
  }

  /// Data to fit with something of known dimension.
  void data_to_fit(std::string_view argument, const DataView& x, Index expected,
                   int thread_option = 1) const {
    not_empty(argument, x);
    data_with_columns(argument, x, expected, thread_option);
  }

  /// Sample weights: none, or one for each row, finite, not negative and not all zero.
  void weights(std::string_view argument, const Eigen::VectorXd& weights, Index rows) const {
    if (weights.size() == 0) return;
    size(argument, weights.size(), rows);
    for (Index i = 0; i < rows; ++i) {
      if (is_finite(weights[i]) && weights[i] >= 0) continue;
      refuse(argument, " is ", weights[i], " at row ", i, ", but must be finite and not negative");
    }
    positive(text("the sum of ", argument), weights.sum());
  }

 private:
  /// A quick look along contiguous memory. False means only that a closer look is needed.
  template <class Scalar>
  static bool known_finite(Strided<const Scalar> x, Index first, Index rows, Index columns) {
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

  std::string_view function_;
  Index first_row_ = 0;
};

/// A copy of an argument that must be one row or one column.
inline Eigen::VectorXd as_vector(const Check& check, std::string_view argument, const DataView& x) {
  check.not_empty(argument, x);
  if (x.rows() > 1 && x.cols() > 1) {
    check.refuse(argument, " is a ", x.rows(), " × ", x.cols(), " matrix, but must be a vector");
  }
  Eigen::VectorXd copy(x.rows() * x.cols());
  for (Index i = 0; i < copy.size(); ++i) copy[i] = x.cols() == 1 ? x(i, 0) : x(0, i);
  return copy;
}

}  // namespace unnorm::detail
