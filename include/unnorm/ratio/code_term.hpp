// The part of a log-ratio that belongs to columns of codes, in whatever order they come.
//
// Each code has a logistic regression of its own between P and Q, on top of the bridges: an
// intercept for its frequency, and slopes for the location and spread of other columns within it. A
// score test selects the slopes, and decides whether a column needs a term at all.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "unnorm/ratio/random_effects.hpp"
#include "unnorm/ratio/scaling.hpp"

namespace unnorm::detail {

/// Corrections of a log-ratio, with coefficients for each code. They are 0 for an unknown code.
class CodeTerms {
 public:
  /// Adds terms to the pool's log-ratio, which is that of the bridges at first. The columns
  /// `hidden` from the bridges get their marginal frequencies, which need no overlap of whole rows.
  /// Then a term is tried for each recurring column, and one for all of them together.
  UNNORM_LAZY CodeTerms(PooledRows& pool, const Indices& hidden, const Indices& recurring)
      : scaler_(pool.x) {
    constexpr Index kMostSlopes = 16;  // bounds the cost, which is their square for each row
    const Eigen::MatrixXd z = scaler_(pool.x).transpose();
    const Eigen::VectorXd bridged = pool.log_ratio;
    const Eigen::VectorXd zero = Eigen::VectorXd::Zero(bridged.size());
    for (const Index j : hidden) {
      const Eigen::VectorXd before = std::exchange(pool.log_ratio, zero);
      add_term(pool, {j}, z, zero, 0);
      pool.log_ratio += before;
    }
    for (const Index j : recurring) add_term(pool, {j}, z, bridged, kMostSlopes);
    if (recurring.size() > 1) add_term(pool, recurring, z, bridged, kMostSlopes);
  }

  /// Adds the terms to the bridges' log-ratio of a block.
  UNNORM_LAZY void correct(const Block<double>& x, Column<double>& log_ratio) const {
    if (terms_.empty()) return;
    const Column<double> bridged = log_ratio;
    const Eigen::MatrixXd z = scaler_(x).transpose();
    for (const Term& term : terms_) {
      for (Index i = 0; i < kBlockRows; ++i) {
        const auto entry = term.codes.find(term.key(x, i));
        if (entry == term.codes.end()) continue;
        const Eigen::VectorXd features = term.features(z.col(i), entry->second, bridged[i]);
        log_ratio[i] += term.coefficients.col(entry->second).dot(features(term.chosen));
      }
    }
  }

 private:
  template <class>
  friend struct Fields;
  CodeTerms() = default;

  struct Term {
    Indices columns;
    Eigen::MatrixXd centres{};  // of z, a column for each code
    Eigen::ArrayXd scales{};    // 1 / the deviation of z within a code, or 0 if there is none
    Indices chosen{0, 1};       // the features that have coefficients
    std::map<std::vector<double>, Index> codes{};
    Eigen::MatrixXd coefficients{};

    template <class Points>
    std::vector<double> key(const Points& x, Index i) const {
      std::vector<double> values(columns.size());
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = x(i, columns[k]);
      return values;
    }

    /// 1, the bridges' sum, each column's distance from the code's centre, and its square. That sum
    /// is a feature because it may have counted an effect of the codes already.
    UNNORM_LAZY Eigen::VectorXd features(const Eigen::VectorXd& z, Index code,
                                         double bridged) const {
      constexpr double kCertain = 100;  // a logit beyond which no row is in doubt
      constexpr double kLimit = RobustScaler::kLimit;
      const Eigen::ArrayXd u = ((z - centres.col(code)).array() * scales).min(kLimit).max(-kLimit);
      Eigen::VectorXd all(2 + 2 * u.size());
      all << 1, std::clamp(bridged, -kCertain, kCertain), u, (u.square() - scales.sign()) / 2;
      return all;
    }
  };

  /// `z` has a column for each row of the pool.
  UNNORM_LAZY void add_term(PooledRows& pool, const Indices& columns, const Eigen::MatrixXd& z,
                            const Eigen::VectorXd& bridged, Index most_slopes) {
    const Codes codes(pool.x, columns);
    if (codes.size() <= 2) return;  // two codes have no order
    Term term{.columns = columns, .centres = Eigen::MatrixXd::Zero(z.rows(), codes.size())};
    Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(z.rows());
    for (Index k = 0; k < codes.size(); ++k) {
      for (const Index i : codes.members[k]) term.centres.col(k) += z.col(i) / codes.count(k);
      for (const Index i : codes.members[k])
        variances += (z.col(i) - term.centres.col(k)).array().square() / codes.rows();
      term.codes[term.key(pool.x, codes.members[k][0])] = k;
    }
    term.scales = (variances > 1e-18).select(variances.rsqrt(), 0);  // above a mean's rounding
    Eigen::MatrixXd features(2 + 2 * z.rows(), z.cols());
    for (Index i = 0; i < z.cols(); ++i) {
      features.col(i) = term.features(z.col(i), codes.of_row[i], bridged[i]);
    }
    Eigen::ArrayXd evidence = score_test(pool, codes, features);
    if (!(evidence.maxCoeff() > 0)) return;
    evidence.head(2).setZero();
    for (Index best = 0;
         evidence.maxCoeff(&best) > 0 && std::ssize(term.chosen) < 2 + most_slopes;) {
      term.chosen.push_back(best);
      evidence[best] = 0;
    }
    features = rows_of(features, term.chosen);
    term.coefficients = fit_random_effects(pool, codes, features);
    for (Index i = 0; i < z.cols(); ++i) {
      pool.log_ratio[i] += term.coefficients.col(codes.of_row[i]).dot(features.col(i));
    }
    terms_.push_back(std::move(term));
  }

  RobustScaler scaler_;
  std::vector<Term> terms_;
};

}  // namespace unnorm::detail
