// Finds a continuous column that is a function of others, which makes mutual information infinite.
//
// Around each of some rows, a polynomial of the predictors is fitted to the nearest rows by least
// squares. Noise leaves a residual however close those rows are, and a smooth function does not.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/ratio/neighbor_information.hpp"

namespace unnorm::detail {

/// The part of each column of y that no polynomial of x of this degree explains.
UNNORM_LAZY Eigen::MatrixXd polynomial_residuals(Eigen::MatrixXd x, Eigen::MatrixXd y, int degree) {
  x.rowwise() -= x.colwise().mean().eval();
  y.rowwise() -= y.colwise().mean().eval();
  // Each orthonormal polynomial is a variable times one of the degree below, less its projections
  // on those before. `first` is the least variable that may multiply it, so that none occurs twice.
  struct Term {
    Eigen::VectorXd values;
    int degree;
    Index first;
  };
  std::vector<Term> basis{{Eigen::VectorXd::Ones(x.rows()).normalized(), 0, 0}};
  for (std::size_t t = 0; t < basis.size() && basis[t].degree < degree; ++t) {
    for (Index j = basis[t].first; j < x.cols(); ++j) {
      Eigen::VectorXd next = basis[t].values.cwiseProduct(x.col(j));
      const double size = next.norm();
      for (int pass = 0; pass < 2; ++pass) {
        for (const Term& term : basis) next -= term.values.dot(next) * term.values;
      }
      if (next.norm() > 1e-8 * size) basis.push_back({next.normalized(), basis[t].degree + 1, j});
    }
  }
  for (Index j = 0; j < y.cols(); ++j) {
    for (const Term& term : basis) y.col(j) -= term.values.dot(y.col(j)) * term.values;
  }
  return y;
}

/// A target that equals one of the predictors at a twentieth of the listed rows, with as many
/// different values, as the largest of several columns does.
UNNORM_LAZY std::optional<Index> find_copy(const Eigen::MatrixXd& x, Indices rows,
                                           const Indices& predictors, const Indices& targets) {
  rows.resize(std::min<std::size_t>(rows.size(), 512));
  for (const Index k : targets) {
    std::set<double> shared;
    for (const Index i : rows) {
      const auto equal = [&](Index j) { return x(i, j) == x(i, k); };
      if (std::any_of(predictors.begin(), predictors.end(), equal)) shared.insert(x(i, k));
    }
    // Rounded values also agree by chance, but then they agree with other rows' values too.
    if (shared.size() < std::max<std::size_t>(5, rows.size() / 20)) continue;
    if (Codes(submatrix(x, rows, {k}), {0}).singleton_share() > 0.95) return k;
  }
  return {};
}

/// Searches some distinct rows for exact functions.
class FunctionSearch {
 public:
  /// `rows` are in random order, and `epsilon` is the relative rounding error of x.
  UNNORM_LAZY FunctionSearch(const Eigen::MatrixXd& x, Indices rows, double epsilon)
      : resolution_(std::clamp(4.0 / static_cast<double>(rows.size()), 1e-3, 1e-2)) {
    rows.resize(std::min<std::size_t>(rows.size(), kMostRows));
    z_ = rows_of(x, rows);
    for (Index j = 0; j < z_.cols(); ++j) {
      const double centre = ColumnProfile(z_, j).median();
      z_.col(j).array() -= centre;
      const double spread = typical_size(z_.col(j), 0.9);
      if (spread > 0) z_.col(j) = (z_.col(j) / spread).cwiseMax(-1e50).cwiseMin(1e50);
      rounding_.push_back(spread > 0 ? epsilon * (1 + std::abs(centre) / spread) : 0);
    }
  }

  /// A target that is a function of one predictor, of all, or of a weighted sum of them.
  UNNORM_LAZY std::optional<Index> find(const Indices& predictors, const Indices& targets) const {
    if (predictors.empty() || targets.empty()) return {};
    const Eigen::MatrixXd x = columns_of(z_, predictors);
    for (Index j = 0; j < x.cols(); ++j) {
      if (const auto found = find_locally(x.col(j), x.col(j), targets)) return found;
    }
    // Rows that are close in all columns lie on one branch of a relation such as x² + y² = 1.
    if (const auto found = find_locally(z_, x, targets)) return found;
    if (x.cols() == 1 || x.rows() < 4 * x.cols()) return {};
    if (const auto found = find_locally(x, x, targets)) return found;
    const Eigen::MatrixXd centred = x.rowwise() - x.colwise().mean();
    Eigen::MatrixXd gram = centred.transpose() * centred;
    gram.diagonal() *= 1 + 1e-12;  // for dependent columns
    const Cholesky cholesky(gram);
    if (!cholesky.succeeded()) return {};
    const Eigen::MatrixXd basis = centred * cholesky.inverse_lower().transpose();
    for (const Index k : targets) {
      const Eigen::MatrixXd index = single_index(basis, Codes(z_, {k}));
      if (index.size() > 0 && find_locally(index, index, {k})) return k;
    }
    return {};
  }

 private:
  static constexpr std::size_t kMostRows = 2048;  // bounds the cost
  static constexpr Index kCentres = 16;           // neighbourhoods; enough for a quartile
  static constexpr Index kMostTerms = 70;         // degree 8 in two variables, 4 in four, 2 in ten

  UNNORM_LAZY static double typical_size(Eigen::VectorXd values, double share) {
    values = values.cwiseAbs();
    return quantile<double>({values.begin(), values.end()}, share);
  }

  /// The weighted sum of the orthonormal columns of x that is in the order of a target, if one
  /// nearly is. Each step regresses on x the present sums, rearranged into that order.
  UNNORM_LAZY static Eigen::MatrixXd single_index(const Eigen::MatrixXd& x, const Codes& target) {
    constexpr int kSteps = 12;  // a few bring the sums within one rank of their places
    Eigen::VectorXd sums = Eigen::VectorXd::LinSpaced(x.rows(), -1, 1);
    Eigen::VectorXd goal(x.rows());
    for (int step = 0; step < kSteps; ++step) {
      std::sort(sums.begin(), sums.end());
      Index rank = 0;
      for (const Indices& rows : target.members) {
        for (const Index i : rows) goal[i] = sums[rank++];
      }
      sums = x * (x.transpose() * goal);
      if (!(sums.squaredNorm() > goal.squaredNorm() / 2)) return {};
    }
    return sums;
  }

  /// A target that is a polynomial of x among rows that are close in `place`.
  UNNORM_LAZY std::optional<Index> find_locally(const Eigen::MatrixXd& place,
                                                const Eigen::MatrixXd& x,
                                                const Indices& targets) const {
    // A noisy step has as small a residual as a function, but not one so far below the variation
    // among the neighbours.
    constexpr double kOfLocal = 0.05;
    const Index d = x.cols();
    int degree = 0;
    Index terms = 1;
    while (degree < 8) {
      const Index more = terms * (d + degree + 1) / (degree + 1);
      if (more > std::min(kMostTerms, z_.rows() / 4)) break;
      terms = more;
      ++degree;
    }
    if (degree == 0) return {};
    const Index centres = std::min(kCentres, z_.rows());
    Eigen::MatrixXd residuals(centres, std::ssize(targets));
    for (Index c = 0; c < centres; ++c) {
      Eigen::ArrayXd distances = squared_distances(place, c);
      distances[c] = 0;
      Indices rows = index_range(0, z_.rows());
      const Index count = std::min(z_.rows(), 2 * terms + 4);
      std::partial_sort(rows.begin(), rows.begin() + count, rows.end(), [&](Index a, Index b) {
        return std::pair(distances[a], a) < std::pair(distances[b], b);
      });
      rows.resize(count);
      const Eigen::MatrixXd y = submatrix(z_, rows, targets);
      const Eigen::MatrixXd left = polynomial_residuals(rows_of(x, rows), y, degree);
      for (Index k = 0; k < y.cols(); ++k) {
        // Sizes are quantiles, since the polynomial passes through any outlier.
        const double residual = typical_size(left.col(k), 0.75);
        const double local = typical_size(y.col(k).array() - z_(c, targets[k]), 0.25);
        residuals(c, k) = residual < kOfLocal * local ? residual : kInfinity<>;
      }
    }
    for (Index k = 0; k < residuals.cols(); ++k) {
      // A function that is exact on a quarter of the rows makes the information infinite too.
      const double residual = typical_size(residuals.col(k), 0.25);
      if (residual > resolution_) continue;
      const Eigen::MatrixXd linear = polynomial_residuals(x, z_.col(targets[k]), 1);
      const double bound = resolution_ * typical_size(linear, 0.5);
      if (residual <= std::max(bound, 4 * rounding_[targets[k]])) return targets[k];
    }
    return {};
  }

  // The least residual that n rows can measure, as a share of a straight line's: nearest neighbours
  // find at most about ln(n / 4) nats more than Gaussians do.
  double resolution_;
  Eigen::MatrixXd z_;             // the rows, with each column at about 0 ± 1
  std::vector<double> rounding_;  // the rounding error of each column of z_
};

}  // namespace unnorm::detail
