// The mutual information of two discrete variables, from their table of counts.
//
// The three entropies have the bias correction of Grassberger (2003), which leaves λ E₁(2λ) for a
// cell that expects λ rows. That matters in a sparse table, so it is estimated by empirical Bayes:
// λ is the cell's count under independence times a ratio, and EM fits the distribution of the
// ratios.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>

#include "unnorm/ratio/codes.hpp"

namespace unnorm::detail {

/// G(n), for which n G(n) is a nearly unbiased estimate of λ ln λ from a Poisson count n.
inline double grassberger(Index count) {
  double sum = -std::numbers::egamma - std::numbers::ln2;
  for (Index odd = 1; odd < count; odd += 2) sum += 2 / static_cast<double>(odd);
  return sum;
}

/// E n G(n) − λ ln λ for a Poisson count n of mean λ.
inline double grassberger_bias(double mean) {
  if (mean > 5) return 0;  // it is under 10⁻⁴ there
  double sum = -mean * std::log(mean);
  double chance = std::exp(-mean);
  for (Index n = 1; n < 30; ++n) {
    sum += chance * mean * grassberger(n);
    chance *= mean / static_cast<double>(n);
  }
  return sum;
}

/// The counts of pairs of codes.
class CountTable {
 public:
  /// `both` groups the rows by x and y together. The arguments must outlive the table.
  CountTable(const Codes& x, const Codes& y, const Codes& both) : x_(x), y_(y), both_(both) {}

  /// Whether more pairs of rows share a cell than would under independence. Each pair is weighted
  /// as in Pearson's χ², whose variance is about twice the number of cells that can hold a pair.
  bool is_dependent() const {
    double pairs = 0;
    for (const Indices& cell : both_.members) {
      const auto count = static_cast<double>(cell.size());
      const double margins = x_.count(x_.of_row[cell[0]]) * y_.count(y_.of_row[cell[0]]);
      pairs += count * (count - 1) * x_.rows() / margins;
    }
    const auto kinds = [](const Codes& codes) { return static_cast<double>(codes.size()); };
    const double n = x_.rows();
    const double freedom = (kinds(x_) - 1) * (kinds(y_) - 1);
    const double by_chance = (n - kinds(x_)) * (n - kinds(y_)) / (n - 1);
    return beyond_chance(freedom + pairs - by_chance, freedom);
  }

  /// About the standard error of `information` in a sparse table, where the size of λ is learnt
  /// from the rows that fall into an occupied cell.
  double error() const {
    return 1 / std::sqrt(1 + both_.rows() - static_cast<double>(both_.size()));
  }

  /// H(X) + H(Y) − H(X, Y) in nats.
  double information() const {
    const double found = entropy(x_) + entropy(y_) - entropy(both_);
    return std::max(0.0, both_.singleton_share() > 0 ? found - bias() / x_.rows() : found);
  }

 private:
  static double entropy(const Codes& codes) {
    double sum = std::log(codes.rows());
    for (Index k = 0; k < codes.size(); ++k) {
      sum -= codes.count(k) / codes.rows() * grassberger(std::ssize(codes.members[k]));
    }
    return sum;
  }

  /// The count of each code, moved toward the mean by the share of their variance that is Poisson
  /// noise. The raw counts would predict too many rows for the cells that are occupied.
  static std::vector<double> shrunk_counts(const Codes& codes) {
    const double mean = codes.rows() / static_cast<double>(codes.size());
    double variance = 0;
    for (Index k = 0; k < codes.size(); ++k) variance += std::pow(codes.count(k) - mean, 2);
    const double noise = codes.rows() / std::max(variance, codes.rows());
    std::vector<double> counts(codes.size());
    for (Index k = 0; k < codes.size(); ++k) counts[k] = std::lerp(codes.count(k), mean, noise);
    return counts;
  }

  /// The number of cells by their expected count, rounded to 2%, and their observed one. Under an
  /// observed count of 0 stands the number of all cells.
  std::map<std::array<double, 2>, double> census() const {
    const auto rounded = [](double u) { return std::exp(std::round(50 * std::log(u)) / 50); };
    const std::array sums{shrunk_counts(x_), shrunk_counts(y_)};
    std::array<std::map<double, double>, 2> margins;
    for (int side = 0; side < 2; ++side) {
      for (const double sum : sums[side]) ++margins[side][sum];
    }
    std::map<std::array<double, 2>, double> cells;
    for (const auto& [row_sum, rows] : margins[0]) {
      for (const auto& [column_sum, columns] : margins[1]) {
        cells[{rounded(row_sum * column_sum / x_.rows()), 0}] += rows * columns;
      }
    }
    for (Index k = 0; k < both_.size(); ++k) {
      const Index row = both_.members[k].front();
      const double mean = sums[0][x_.of_row[row]] * sums[1][y_.of_row[row]] / x_.rows();
      ++cells[{rounded(mean), both_.count(k)}];
    }
    return cells;
  }

  /// The expected Σ λ E₁(2λ) over the cells.
  UNNORM_LAZY double bias() const {
    constexpr int kSteps = 500;  // of EM; ten times as many move the information by under 0.01
    // Ratios rise by factors of √2 from 1/16 to the most that a cell can have. Any others are 0.
    Eigen::ArrayXd ratios(std::lround(2 * std::log2(16 * x_.rows())) + 1);
    for (Index r = 0; r < ratios.size(); ++r) ratios[r] = std::exp2(r / 2.0) / 16;
    const auto cells = census();
    Eigen::MatrixXd likelihood = Eigen::MatrixXd::Ones(ratios.size(), std::ssize(cells));
    Eigen::VectorXd occupied = Eigen::VectorXd::Zero(likelihood.cols());
    Eigen::ArrayXd reached = 0 * ratios;  // the cells that would be occupied at each ratio
    Eigen::ArrayXd biases = reached;
    Index c = 0;
    for (const auto& [cell, number] : cells) {
      const Eigen::ArrayXd means = cell[0] * ratios;
      if (cell[1] == 0) {
        reached += number * (1 - (-means).max(-100).exp());
        biases += number * means.unaryExpr(&grassberger_bias);
      } else {
        const Eigen::ArrayXd logs = cell[1] * means.log() - means;
        likelihood.col(c) = (logs - logs.maxCoeff()).max(-100).exp();
        occupied[c] = number;
      }
      ++c;
    }
    // EM on the occupied cells alone is much faster than with the empty ones as data. The shares of
    // the ratios may not add up to more than 1, which a Lagrange multiplier ensures.
    Eigen::ArrayXd shares = reached.inverse();
    for (int step = 0; step < kSteps; ++step) {
      const Eigen::VectorXd evidence = likelihood.transpose() * shares.matrix();
      const Eigen::ArrayXd found = shares * (likelihood * occupied.cwiseQuotient(evidence)).array();
      double multiplier = 0;
      for (int newton = 0; newton < 30; ++newton) {
        shares = (found / (reached + multiplier)).max(1e-100);  // denormal numbers are slow
        if (shares.sum() < 1 + 1e-9) break;
        multiplier += (shares.sum() - 1) / (shares / (reached + multiplier)).sum();
      }
    }
    return (shares * biases).sum();
  }

  const Codes& x_;
  const Codes& y_;
  const Codes& both_;
};

}  // namespace unnorm::detail
