// Columns whose values recur, such as labels and codes.
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <vector>

#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// A list of rows or of columns.
using Indices = std::vector<Index>;

/// first, …, last − 1.
inline Indices index_range(Index first, Index last) {
  Indices range(static_cast<std::size_t>(last - first));
  std::iota(range.begin(), range.end(), first);
  return range;
}

/// The items of an ascending list that are not in another.
inline Indices excluding(const Indices& items, const Indices& unwanted) {
  Indices rest;
  std::set_difference(items.begin(), items.end(), unwanted.begin(), unwanted.end(),
                      std::back_inserter(rest));
  return rest;
}

/// One list after another.
inline Indices joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// ψ(k) − ψ(1) for k up to `last`.
inline std::vector<double> digamma_table(Index last) {
  std::vector<double> table(last + 1);
  for (Index k = 2; k <= last; ++k) table[k] = table[k - 1] + 1 / static_cast<double>(k - 1);
  return table;
}

/// A copy of the listed rows and columns.
inline Eigen::MatrixXd submatrix(const Eigen::MatrixXd& x, const Indices& rows,
                                 const Indices& columns) {
  Eigen::MatrixXd part(std::ssize(rows), std::ssize(columns));
  for (Index j = 0; j < part.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = x(rows[i], columns[j]);
  }
  return part;
}

/// A copy of the listed rows.
inline Eigen::MatrixXd rows_of(const Eigen::MatrixXd& x, const Indices& rows) {
  return submatrix(x, rows, index_range(0, x.cols()));
}

/// A copy of the listed columns.
inline Eigen::MatrixXd columns_of(const Eigen::MatrixXd& x, const Indices& columns) {
  return submatrix(x, index_range(0, x.rows()), columns);
}

/// The rows, grouped by their values in some columns. Groups are numbered in lexicographic order.
struct Codes {
  Indices of_row;                ///< The code of each row.
  std::vector<Indices> members;  ///< The rows of each code, ascending.

  Codes(const Eigen::MatrixXd& x, const Indices& columns) : of_row(index_range(0, x.rows())) {
    const auto before = [&](Index a, Index b) {
      for (const Index j : columns) {
        if (x(a, j) != x(b, j)) return x(a, j) < x(b, j);
      }
      return false;
    };
    Indices order = of_row;
    std::stable_sort(order.begin(), order.end(), before);
    for (Index i = 0; i < x.rows(); ++i) {
      if (i == 0 || before(order[i - 1], order[i])) members.emplace_back();
      members.back().push_back(order[i]);
      of_row[order[i]] = size() - 1;
    }
  }

  Index size() const { return std::ssize(members); }
  double rows() const { return static_cast<double>(of_row.size()); }
  double count(Index code) const { return static_cast<double>(members[code].size()); }

  /// The rows of the most frequent code.
  const Indices& commonest() const {
    const auto fewer = [](const Indices& a, const Indices& b) { return a.size() < b.size(); };
    return *std::max_element(members.begin(), members.end(), fewer);
  }

  /// The share of the rows whose code occurs once: the chance that a new row has a new code.
  double singleton_share() const {
    const auto single = [](const Indices& own) { return own.size() == 1; };
    return static_cast<double>(std::count_if(members.begin(), members.end(), single)) / rows();
  }

  /// The entropy of the observed frequencies, in nats.
  double entropy() const {
    double sum = 0;
    for (Index k = 0; k < size(); ++k) sum -= count(k) / rows() * std::log(count(k) / rows());
    return sum;
  }

  /// The mean of a feature within each code.
  UNNORM_LAZY Eigen::VectorXd means(const Eigen::VectorXd& feature) const {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(size());
    for (Index i = 0; i < feature.size(); ++i) sums[of_row[i]] += feature[i];
    for (Index k = 0; k < size(); ++k) sums[k] /= count(k);
    return sums;
  }
};

/// The columns whose values recur in the listed rows, which are in random order.
inline Indices recurring_columns(const Eigen::MatrixXd& x, const Indices& rows) {
  // Integers qualify if most rows share their value. Among fractions, a few singletons already
  // indicate a continuous part.
  constexpr double kMostSingleIntegers = 0.5;
  constexpr double kMostSingleFractions = 0.02;
  constexpr Index kFirstRows = 2048;  // rows that show a tie unless there are millions of values
  const Indices first(rows.begin(), rows.begin() + std::min<Index>(std::ssize(rows), kFirstRows));
  Indices found;
  for (Index j = 0; j < x.cols(); ++j) {
    if (Codes(submatrix(x, first, {j}), {0}).singleton_share() == 1) continue;
    const double most =
        ColumnProfile(x, j).is_integer() ? kMostSingleIntegers : kMostSingleFractions;
    if (Codes(submatrix(x, rows, {j}), {0}).singleton_share() <= most) found.push_back(j);
  }
  return found;
}

/// Whether a χ² statistic is over 4 standard deviations high, on the scale of Wilson and Hilferty
/// (1931). Chance does that once in 30,000 tests.
inline bool beyond_chance(double chi_square, double freedom) {
  const double variance = 2 / (9 * freedom);
  return freedom > 0 && std::cbrt(chi_square / freedom) > 1 - variance + 4 * std::sqrt(variance);
}

/// How the mean of a feature depends on codes.
struct CodeEffect {
  double share = 0;    ///< Of the feature's variance; 0 unless it is beyond chance.
  bool jumps = false;  ///< Whether the mean jumps from code to code, unlike a smooth trend.
};

/// A one-way analysis of variance. Each independent row is present `repeats` times on average.
UNNORM_LAZY CodeEffect code_effect(const Codes& codes, const Eigen::VectorXd& feature,
                                   double repeats) {
  const Eigen::VectorXd means = codes.means(feature);
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(codes.size());
  for (Index i = 0; i < feature.size(); ++i) {
    squares[codes.of_row[i]] += std::pow(feature[i] - means(codes.of_row[i]), 2);
  }
  const auto freedom = static_cast<double>(codes.size() - 1);
  const double total = (feature.array() - feature.mean()).square().sum();
  const double explained = total - squares.sum();
  if (!beyond_chance(codes.rows() * explained / (repeats * total), freedom)) return {};
  const double within = squares.sum() / std::max(1.0, codes.rows() - repeats * freedom - 1);
  const double between = (explained - freedom * repeats * within) / codes.rows();
  // The squared steps between adjacent means, each less its own sampling variance.
  double steps = 0;
  double variance = 0;
  double weights = 0;
  for (Index k = 1; k < codes.size(); ++k) {
    const double rows = codes.count(k - 1) + codes.count(k);
    if (rows <= 2 * repeats) continue;
    const double weight = codes.count(k - 1) * codes.count(k) / rows;
    const double noise = repeats * (squares[k - 1] + squares[k]) / (rows - 2 * repeats);
    steps += weight * std::pow(means(k) - means(k - 1), 2) - noise;
    variance += 3 * noise * noise;  // 2 for a χ², and 1 for the mean that two steps share
    weights += weight;
  }
  // The ratio of von Neumann (1941), step / between, is 2 for codes in random order and about 0 for
  // a trend. Even a trend has no smooth density if its steps are over 2 deviations.
  const double least = codes.size() > 2 ? std::min(between, 4 * within) : 4 * within;
  return {between / (between + within), steps > least * weights && steps > 4 * std::sqrt(variance)};
}

}  // namespace unnorm::detail
