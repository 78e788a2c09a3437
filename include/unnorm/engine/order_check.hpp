// Refuses a stream whose rows drift, as sorted ones do: training would follow the latest of them.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// In each run of rows, counts those at or below the quartiles of the first run, and compares the
/// shares with its own. For independent rows the difference has a deviation below 0.008.
class OrderCheck {
 public:
  static constexpr Index kRun = 8192;

  /// From the first rows, of which there are at least kRun.
  OrderCheck(const Check& check, const Eigen::MatrixXd& rows)
      : check_(check), below_(3 * rows.cols()) {
    for (Index j = 0; j < rows.cols(); ++j) {
      const ColumnProfile column(std::vector(&rows(0, j), &rows(0, j) + kRun));
      for (const double share : {0.25, 0.5, 0.75}) quartiles_.push_back(column.quantile(share));
    }
    add(rows);
  }

  void add(const Eigen::MatrixXd& rows) {
    for (Index first = 0, size = 0; first < rows.rows(); first += size) {
      size = std::min(rows.rows() - first, kRun - counted_ % kRun);
      for (Index k = 0; k < std::ssize(below_); ++k) {
        const double* values = &rows(first, k / 3);
        below_[k] +=
            std::count_if(values, values + size, [&](double x) { return x <= quartiles_[k]; });
      }
      if ((counted_ += size) % kRun == 0) compare();
    }
  }

 private:
  void compare() {
    constexpr Index kMostDrift =
        kRun / 7;  // which leaves room for the correlation of a Markov chain
    if (counted_ == kRun) at_first_ = below_;
    for (Index k = 0; k < std::ssize(below_); ++k) {
      const Index now = std::exchange(below_[k], 0);
      if (std::abs(now - at_first_[k]) <= kMostDrift) continue;
      check_.fail(Cause::ordered_rows, "the callback's rows are not in random order: column ",
                  k / 3, " is at most ", quartiles_[k], " in ", at_first_[k], " of the first ",
                  kRun, " rows, but in ", now, " of as many from row ", counted_ - kRun,
                  "; shuffle them, or pass a matrix");
    }
  }

  Check check_;
  std::vector<double> quartiles_;  // three for each column
  std::vector<Index> below_;
  std::vector<Index> at_first_;
  Index counted_ = 0;
};

}  // namespace unnorm::detail
