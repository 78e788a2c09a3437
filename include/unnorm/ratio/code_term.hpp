// The part of a log-ratio that belongs to a column of codes, in whatever order they come.
//
// Each code has a small logistic regression of its own between P and Q: an intercept for its
// frequency, and slopes for the location and spread of other columns within it. The coefficients
// are random effects, so a rare code stays near the mean of all codes. A score test selects the
// features, and cross-validation sets the shrinkage and decides whether the term is kept.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/ratio/random_effects.hpp"
#include "unnorm/ratio/robust_units.hpp"

namespace unnorm::detail {

/// A correction of a log-ratio, with coefficients for each code. It is 0 for an unknown code.
class CodeTerm {
 public:
  /// The term for the codes in `columns` with slopes for the columns `others`, if held-out rows
  /// show that it improves on the pool's log-ratio. `bridged` is the bridges' part of that. It is a
  /// feature too, because the bridges may have counted an effect of the codes already.
  UNNORM_LAZY static std::optional<CodeTerm> fit(const PooledRows& pool, const Indices& columns,
                                                 const Indices& others,
                                                 const Eigen::VectorXd& bridged, int threads) {
    constexpr std::size_t kMostSlopes = 16;  // bounds the cost, which is their square for each row
    constexpr double kShared = 1e-6;         // the variance of a coefficient that all codes share
    const Codes codes(pool.x, columns);
    const RandomEffects model(pool, codes);
    const Eigen::VectorXd ones = Eigen::VectorXd::Ones(pool.x.rows());
    std::vector<std::pair<double, Slope>> found;
    for (const Index j : others) {
      Slope slope(pool.x, j, codes);
      for (const bool squared : {false, true}) {
        slope.squared = squared;
        const double variance = model.variance_between_codes(slope.values(pool.x, codes));
        if (variance > 0) found.emplace_back(variance, slope);
      }
    }
    const double of_intercepts = model.variance_between_codes(ones);
    if (found.empty() && of_intercepts == 0) return {};
    std::stable_sort(found.begin(), found.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });

    CodeTerm term;
    Eigen::MatrixXd features(pool.x.rows(), 2 + std::min(found.size(), kMostSlopes));
    Eigen::VectorXd variances = Eigen::VectorXd::Constant(features.cols(), kShared);
    features.leftCols(2) << ones, bridged.cwiseMax(-kCertain).cwiseMin(kCertain);
    variances[0] += of_intercepts;
    for (Index k = 2; k < features.cols(); ++k) {
      variances[k] += found[k - 2].first;
      features.col(k) = term.slopes_.emplace_back(found[k - 2].second).values(pool.x, codes);
    }
    term.coefficients_ = model.cross_validated_fit(features.transpose(), variances, threads);
    if (term.coefficients_.size() == 0) return {};
    term.columns_ = columns;
    for (Index k = 0; k < codes.size(); ++k) term.codes_[term.key(pool.x, codes.members[k][0])] = k;
    return term;
  }

  /// The term at row i of a matrix or block, where the bridges add up to `bridged`.
  template <class Points>
  double operator()(const Points& x, Index i, double bridged) const {
    const auto entry = codes_.find(key(x, i));
    if (entry == codes_.end()) return 0;
    const Index code = entry->second;
    double sum = coefficients_(0, code);
    sum += coefficients_(1, code) * std::clamp(bridged, -kCertain, kCertain);
    for (Index k = 0; k < std::ssize(slopes_); ++k) {
      sum += coefficients_(2 + k, code) * slopes_[k](x(i, slopes_[k].column), code);
    }
    return sum;
  }

 private:
  static constexpr double kCertain = 100;  // a logit beyond which no row is in doubt

  /// A feature: a column's distance from its mean within the code, or the square of that.
  struct Slope {
    static constexpr double kLimit = 8;  // deviations, beyond which a value is drawn in
    Index column;
    bool squared = false;
    RobustUnits units;
    Eigen::VectorXd centres;
    double scale = 1;

    UNNORM_LAZY Slope(const Eigen::MatrixXd& x, Index j, const Codes& codes)
        : column(j), units({x.col(j).begin(), x.col(j).end()}) {
      Eigen::VectorXd z = x.col(j).unaryExpr([&](double u) { return units(u, kLimit); });
      centres = codes.means(z);
      for (Index i = 0; i < z.size(); ++i) z[i] -= centres[codes.of_row[i]];
      scale = std::max(z.norm() / std::sqrt(codes.rows()), 1e-9);  // above the rounding of a mean
    }

    double operator()(double value, Index code) const {
      const double z = soften((units(value, kLimit) - centres[code]) / scale, kLimit / 2);
      return squared ? (z * z - 1) / 2 : z;
    }

    Eigen::VectorXd values(const Eigen::MatrixXd& x, const Codes& codes) const {
      Eigen::VectorXd result(x.rows());
      for (Index i = 0; i < x.rows(); ++i) result[i] = (*this)(x(i, column), codes.of_row[i]);
      return result;
    }
  };

  template <class Points>
  std::vector<double> key(const Points& x, Index i) const {
    std::vector<double> values(columns_.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = x(i, columns_[k]);
    return values;
  }

  Indices columns_;
  std::map<std::vector<double>, Index> codes_;
  std::vector<Slope> slopes_;
  Eigen::MatrixXd coefficients_;  // a column for each code: intercept, bridges, slopes
};

}  // namespace unnorm::detail
