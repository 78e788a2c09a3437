// Puts a sample in random order for cross-validation, with the copies of a row together.
//
// Equal rows are either copies (stacked data, a bootstrap, a Markov chain that stood still) or
// independent draws of a discrete variable. A measured column tells which: if it is merely rounded,
// rows that differ by one rounding step are as common as equal rows, and if rows were copied, they
// are much rarer. Copies keep their frequencies, but count as one row of evidence.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/ratio/codes.hpp"

namespace unnorm::detail {

/// The parts of a cross-validation.
inline constexpr Index kFolds = 5;

/// One of kFolds equal stretches of rows that are in random order.
struct Fold {
  Index first;
  Index size;

  Fold(Index rows, Index k) : first(rows * k / kFolds), size(rows * (k + 1) / kFolds - first) {}
};

/// A sample in random order. Copies of a row are adjacent, so nearly all share a Fold.
class ShuffledSample {
 public:
  Eigen::MatrixXd x;   ///< The rows.
  Indices originals;   ///< The rows that are no copy of an earlier one.
  double repeats = 1;  ///< The rows for each independent one: the design effect of Kish (1965).
  Index longest = 1;   ///< The most copies of a row, with the row itself.
  double epsilon;      ///< The machine epsilon of the type that the rows came in.

  UNNORM_LAZY ShuffledSample(const DataView& rows, std::uint64_t seed)
      : originals(index_range(0, rows.rows())), epsilon(rows.epsilon()) {
    Indices order = originals;
    Random(seed, "folds").shuffle(order);
    x = rows_of(rows.gather<double>(originals), order);
    Indices columns = index_range(0, x.cols());
    if (Codes(x, columns).size() == x.rows()) return;
    const Grid grid(x);
    // With the measured column last, rows that differ by one rounding step get adjacent codes.
    if (grid.measured >= 0) std::swap(columns[grid.measured], columns.back());
    const Codes equal(x, columns);
    std::vector<double> counts;
    Index stacked = 0;
    for (Index k = 0; k < equal.size(); ++k) {
      counts.push_back(equal.count(k));
      stacked = std::gcd(stacked, std::ssize(equal.members[k]));
    }
    // A row far more frequent than copying explains is a point mass, such as a row of zeros.
    const double most = std::min(10 * middle_value(counts), equal.rows() / (4 * kFolds));
    const bool copied = grid.measured >= 0 && has_excess_ties(equal, grid, most);
    // Random counts of many discrete rows share no factor, but those of a balanced design do.
    const bool by_design = equal.size() <= kFewValues || (grid.balanced && stacked > 2);
    if (!copied && by_design) stacked = 1;
    if (!copied && stacked == 1) return;

    std::vector<std::pair<Index, Index>> runs;  // a row, and its number of copies
    for (Index k = 0; k < equal.size(); ++k) {
      const Index count = std::ssize(equal.members[k]) / stacked;
      const Index length = copied && counts[k] <= most ? count : 1;
      runs.insert(runs.end(), count / length, {equal.members[k].front(), length});
    }
    Random(seed, "copies").shuffle(runs);
    order.clear();
    originals.clear();
    double squares = 0;
    for (const auto& [row, length] : runs) {
      originals.push_back(std::ssize(order));
      order.insert(order.end(), length, row);
      squares += static_cast<double>(length * length);
      longest = std::max(longest, length);
    }
    repeats = squares / static_cast<double>(order.size());
    x = rows_of(x, order);
  }

 private:
  /// A column with no more values than this is taken to be discrete, whatever the values are.
  static constexpr Index kFewValues = 32;

  struct Grid {
    Index measured = -1;    // the measured column with the most values, if there is one
    double step = 0;        // the least gap between its values
    bool balanced = false;  // whether some column has all its values equally often

    explicit Grid(const Eigen::MatrixXd& rows) {
      Index most_values = kFewValues;
      for (Index j = 0; j < rows.cols(); ++j) {
        const Codes codes(rows, {j});
        const auto value = [&](Index k) { return rows(codes.members[k].front(), j); };
        double gap = kInfinity<>;
        bool even = codes.size() > 1;
        for (Index k = 1; k < codes.size(); ++k) {
          gap = std::min(gap, value(k) - value(k - 1));
          even = even && codes.count(k) == codes.count(0);
        }
        balanced = balanced || even;
        if (codes.size() <= most_values) continue;
        // Codes fill their grid, or are integers that fill a good part of it or recur often.
        const double filled = gap * codes.size() / (value(codes.size() - 1) - value(0));
        const bool dense = filled > 0.25 || rows.rows() >= 4 * codes.size();
        if (filled > 0.95 || (dense && ColumnProfile(rows, j).is_integer())) continue;
        most_values = codes.size();
        measured = j;
        step = gap;
      }
    }
  };

  /// Whether equal rows outnumber rows one step apart. The ratio is 1 for independent rows, and at
  /// least 2 for a bootstrap of sparse ones.
  bool has_excess_ties(const Codes& equal, const Grid& grid, double most) const {
    double ties = 0;
    double adjacent = 0;
    for (Index k = 0; k < equal.size(); ++k) {
      if (equal.count(k) > most) continue;
      ties += equal.count(k) * (equal.count(k) - 1);
      bool is_next = k > 0;
      for (Index j = 0; is_next && j < x.cols(); ++j) {
        const double gap = x(equal.members[k].front(), j) - x(equal.members[k - 1].front(), j);
        is_next = j == grid.measured ? gap < 1.5 * grid.step : gap == 0;
      }
      if (is_next) adjacent += equal.count(k) * equal.count(k - 1);
    }
    return ties > 1.5 * adjacent;
  }
};

}  // namespace unnorm::detail
