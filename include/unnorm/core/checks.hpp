// The checks that every entry point makes of its arguments.
#pragma once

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

  constexpr explicit Check(std::string_view function) : function_(function) {}

  /// The same checks for a part of the caller's data that begins at this row.
  Check from_row(Index first) const {
    Check part = *this;
    part.first_row_ = first;
    return part;
  }

  /// The row of the caller's data that is row i of that part.
  Index row(Index i) const { return first_row_ + i; }

  /// Throws std::invalid_argument with these words.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw_invalid({Printable(parts)...});
  }

  /// Throws FitError with this cause and these words.
  template <class... Parts>
  [[noreturn]] void fail(Cause cause, const Parts&... parts) const {
    throw_fit_error(cause, {Printable(parts)...});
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
  void finite(std::string_view argument, const DataView& x, int threads = 1) const;

  /// There is at least one row and one column.
  void not_empty(std::string_view argument, const DataView& x) const {
    if (x.total_rows() > 0 && x.cols() > 0) return;
    refuse(argument, " is empty (", x.rows(), " rows, ", x.cols(),
           " columns), but must have at least one row and one column");
  }

  /// Data to fit: not empty, and finite. Checks the option `threads` too.
  void data(std::string_view argument, const DataView& x, int thread_option = 1) const {
    threads(thread_option);
    not_empty(argument, x);
    finite(argument, x, thread_option);
  }

  /// Rows to score with a model of known dimension. There may be none.
  void data_with_columns(std::string_view argument, const DataView& x, Index expected,
                         int thread_option = 1) const {
    shape(argument, x, expected, thread_option);
    finite(argument, x, thread_option);
  }

  /// The same without reading the data, where the result will show whether it is finite.
  void shape(std::string_view argument, const DataView& x, Index expected,
             int thread_option) const {
    columns(argument, x, expected);
    threads(thread_option);
  }

  /// Data to fit with a model of known dimension.
  void data_to_fit(std::string_view argument, const DataView& x, Index expected,
                   int thread_option = 1) const {
    not_empty(argument, x);
    data_with_columns(argument, x, expected, thread_option);
  }

  /// Sample weights: none, or one for each row, finite, not negative and not all zero.
  void weights(std::string_view argument, const Eigen::VectorXd& weights, Index rows,
               const Part& part = {}) const;

  /// For a function that cannot be spread, but shares its options with one that can.
  void one_process(const Ranks& ranks) const {
    if (ranks.is_set()) refuse("options.ranks is set, but this function runs in one process");
  }

 private:
  [[noreturn]] void throw_invalid(std::initializer_list<Printable> parts) const;
  [[noreturn]] void throw_fit_error(Cause cause, std::initializer_list<Printable> parts) const;

  std::string_view function_;
  Index first_row_ = 0;
};

/// A copy of an argument that must be one row or one column.
Eigen::VectorXd as_vector(const Check& check, std::string_view argument, const DataView& x);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/core/checks_impl.hpp"
#endif
