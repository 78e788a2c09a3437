// Puts a sample in random order for cross-validation, with the copies of a row together.
//
// Equal rows are either copies (stacked data, a bootstrap, a Markov chain that stood still) or
// independent draws of a discrete variable. A measured column tells which: if it is merely rounded,
// rows that differ by one rounding step are as common as equal rows, and if rows were copied, they
// are rarer. A dependence of codes makes equal rows common too, but it takes them from the rows
// that share a value and differ elsewhere, and copying does not. Copies keep their frequencies, but
// count as one row of evidence.
#pragma once

#include <algorithm>
#include <cmath>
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
    double filled = 0;      // the share of the steps in its range that occur
    bool coded = true;      // whether its values could be codes; other columns are preferred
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
        if (codes.size() <= kFewValues) continue;
        // Codes fill their grid, or are integers that fill a good part of it or recur often.
        const double share = gap * codes.size() / (value(codes.size() - 1) - value(0));
        const bool dense = share > 0.25 || rows.rows() >= 4 * codes.size();
        const bool like_codes = share > 0.95 || (dense && ColumnProfile(rows, j).is_integer());
        if (std::pair(!like_codes, codes.size()) <= std::pair(!coded, most_values)) continue;
        filled = share;
        coded = like_codes;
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
    const bool plainly = !grid.coded && ties > 1.5 * adjacent;

    // The same two counts over the pairs of rows that differ in another column.
    const Codes values(x, {grid.measured});
    const auto value = [&](Index k) { return x(values.members[k].front(), grid.measured); };
    const auto counted = [&](Index i) { return equal.count(equal.of_row[i]) <= most; };
    double other_ties = -ties;
    double other_adjacent = -adjacent;
    double rows = 0;
    double last = 0;
    Index steps = 0;
    for (Index k = 0; k < values.size(); ++k) {
      const auto count = static_cast<double>(std::ranges::count_if(values.members[k], counted));
      other_ties += count * (count - 1);
      if (k > 0 && value(k) - value(k - 1) < 1.5 * grid.step) {
        other_adjacent += count * last;
        ++steps;
      }
      rows += last = count;
    }
    if (8 * steps < values.size()) return plainly;  // the least gap is a chance one, not a grid
    // Adjacent values are 1.8 times as common in a normal column as in codes spread over its range.
    const bool peaked =
        (adjacent + other_adjacent) * values.size() > 1.25 * grid.filled * rows * rows;
    if (!peaked || other_adjacent <= adjacent) return plainly;
    // A difference of such counts has 3 times their mean as its variance, and copies scale it.
    const double excess = ties - adjacent;
    const double chance = 4 * (1 + std::max(excess, 0.0) / rows) * std::sqrt(3 * (other_ties + 1));
    if (other_ties > other_adjacent + chance) return plainly;  // the frequencies are not smooth
    if (other_ties < other_adjacent - chance) return false;    // a dependence explains the ties
    // An excess under 5% biases a counted table by only a few hundredths of a nat.
    return excess > std::max(0.05 * adjacent, 2 * std::sqrt(3 * adjacent)) &&
           !frequent_rows_differ(equal);
  }

  /// Whether frequent rows share values far less often than distinct rows do, as when each code has
  /// one usual partner. Copied rows share values like any others.
  bool frequent_rows_differ(const Codes& equal) const {
    constexpr double kLogLikelihoodRatio = 5;  // of a Poisson count; its chance is about 1 in 1,000
    double rate = 0;
    for (std::size_t least = 1;; least += (least + 2) / 3) {
      Indices rows;
      for (const Indices& own : equal.members) {
        if (own.size() >= least) rows.push_back(own.front());
      }
      if (rows.size() < 2) return false;
      double shared = 0;
      for (Index j = 0; j < x.cols(); ++j) {
        const Codes codes(submatrix(x, rows, {j}), {0});
        for (Index k = 0; k < codes.size(); ++k)
          shared += codes.count(k) * (codes.count(k) - 1) / 2;
      }
      const double pairs = static_cast<double>(rows.size() * (rows.size() - 1)) / 2;
      if (least == 1) rate = shared / pairs;
      const double mean = rate * pairs;
      if (2 * shared < mean &&
          mean - shared - shared * std::log(mean / std::max(shared, 1.0)) > kLogLikelihoodRatio)
        return true;
    }
  }
};

}  // namespace unnorm::detail
