// The mutual information of two discrete variables, H(X) + H(Y) − H(X, Y), from their counts.
//
// Each entropy is that of Chao, Wang and Jost (2013): Σ (c/n)(ψ(n) − ψ(c)) over the counts c, plus
// e^λ E₁(λ)/n for each singleton, where λ is the count that its cell expects. Here λ is
// proportional to the count under independence, with a factor that the number of doubletons sets.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/ratio/codes.hpp"

namespace unnorm::detail {

/// e^λ E₁(λ) = ∫ e^(−λt)/(1 + t) dt over t > 0, by the trapezoidal rule in ln t.
inline double scaled_exponential_integral(double lambda) {
  double sum = 0;
  for (int power = -12; power < 20; ++power) {
    const double t = std::exp(power);
    sum += std::exp(-lambda * t) * t / (1 + t);
  }
  return sum;
}

/// The entropy in nats. The cell of a row expects a count proportional to `expected(row)`.
template <class Expected>
double estimated_entropy(const Codes& codes, const Expected& expected) {
  const std::vector<double> digamma = digamma_table(std::ssize(codes.of_row));
  double sum = 0;
  double doubletons = 1;  // one more than are seen, which keeps λ positive
  double of_singletons = 0;
  for (const Indices& rows : codes.members) {
    sum += static_cast<double>(rows.size()) * (digamma.back() - digamma[rows.size()]);
    if (rows.size() == 1) of_singletons += expected(rows[0]);
    if (rows.size() == 2) ++doubletons;
  }
  for (const Indices& rows : codes.members) {
    if (rows.size() > 1) continue;
    sum += scaled_exponential_integral(2 * doubletons * expected(rows[0]) / of_singletons);
  }
  return sum / codes.rows();
}

/// The entropy of one variable. Without singletons it is that of the observed frequencies, which is
/// exact for a balanced design.
inline double estimated_entropy(const Codes& codes) {
  if (codes.singleton_share() == 0) return codes.entropy();
  return estimated_entropy(codes, [](Index) { return 1.0; });
}

/// The counts of pairs of codes.
struct CountTable {
  Codes x;
  Codes y;
  Codes both;

  CountTable(const Eigen::MatrixXd& rows, const Indices& of_x, const Indices& of_y)
      : x(rows, of_x), y(rows, of_y), both(rows, joined(of_x, of_y)) {}

  /// The greatest correlation between functions of x and of the y that is `shift` rows on, by
  /// alternating conditional expectations (Breiman and Friedman, 1985). Each count has the mean
  /// count added to it, or two codes that occur only together would have the most.
  UNNORM_LAZY double maximal_correlation(Index shift) const {
    constexpr int kSteps = 20;  // enough for a leading correlation 1.3 times the next
    const Index n = std::ssize(x.of_row);
    Eigen::VectorXd f(n);
    Random(0, "correlation").fill_normal(f);
    double gain = 0;
    for (int step = 0; step < 2 * kSteps; ++step) {
      const Codes& codes = step % 2 == 0 ? x : y;
      const Eigen::VectorXd means = codes.means(f.array() - f.mean());
      for (Index i = 0; i < n; ++i) {
        const double count = codes.count(codes.of_row[i]);
        f[(i + (step % 2 == 0 ? shift : n - shift)) % n] =
            means[codes.of_row[i]] * count / (count + codes.rows() / codes.size());
      }
      if (step % 2 == 1) f /= std::max(gain = f.norm(), 1e-300);
    }
    return std::sqrt(gain);
  }

  /// Whether groups of codes go together more than in mismatched rows, or more pairs of rows share
  /// a cell than would under independence. Each pair is weighted
  /// as in Pearson's χ², whose variance is about twice the number of cells that can hold a pair.
  UNNORM_LAZY bool is_dependent() const {
    // Chance moves that correlation by about K^(−2/3) of itself for K codes (Tracy and Widom,
    // 1996), and by 5% in a large sparse table.
    const double spread = std::max(0.05, std::pow(std::min(x.size(), y.size()), -2.0 / 3));
    if (maximal_correlation(0) > std::exp(5 * spread) * maximal_correlation(1)) return true;
    const double n = x.rows();
    double pairs = 0;
    for (const Indices& cell : both.members) {
      const auto count = static_cast<double>(cell.size());
      pairs += count * (count - 1) * n / (x.count(x.of_row[cell[0]]) * y.count(y.of_row[cell[0]]));
    }
    const auto a = static_cast<double>(x.size());
    const auto b = static_cast<double>(y.size());
    const double freedom = (a - 1) * (b - 1);
    return beyond_chance(freedom + pairs - (n - a) * (n - b) / (n - 1), freedom);
  }

  /// About the standard error of `information` in a sparse table, where the size of λ is learnt
  /// from the rows that fall into an occupied cell.
  double error() const { return 1 / std::sqrt(1 + both.rows() - static_cast<double>(both.size())); }

  /// The information in nats.
  double information() const {
    const auto equal = [](Index) { return 1.0; };
    const std::vector<double> of_x = shrunk_counts(x);
    const std::vector<double> of_y = shrunk_counts(y);
    const auto product = [&](Index i) { return of_x[x.of_row[i]] * of_y[y.of_row[i]]; };
    return estimated_entropy(x, equal) + estimated_entropy(y, equal) -
           estimated_entropy(both, product);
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
};

}  // namespace unnorm::detail
