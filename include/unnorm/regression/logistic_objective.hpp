// The loss of logistic regression, and its derivatives.
#pragma once

#include "unnorm/core/logistic_loss.hpp"
#include "unnorm/regression/design.hpp"

namespace unnorm::detail {

/// Σ wᵢ softplus(zᵢ) + ½ Σ penaltyⱼ θⱼ², where zᵢ = ±θ · uᵢ is the log-odds of the wrong label.
class LogisticObjective {
 public:
  /// The weights are at most 1 in all. `penalty` applies to θ · scale, in the data's units.
  UNNORM_LAZY LogisticObjective(const Design& design, const Eigen::VectorXd& labels,
                                const Eigen::VectorXd& weights, double penalty)
      : design_(design),
        signs_(Block<double>::Zero(kBlockRows, design.data().blocks())),
        weights_(signs_),
        penalties_(Eigen::VectorXd::Zero(design.scale().size() + 1)),
        workspaces_(design.threads()) {
    for (Index i = 0; i < labels.size(); ++i) signs_(i) = 1 - 2 * labels[i];
    std::copy_n(weights.data(), weights.size(), weights_.data());
    penalties_.head(size() - 1) = (design.scale() * std::sqrt(penalty)).cwiseAbs2();
  }

  /// The number of parameters.
  Index size() const { return penalties_.size(); }

  /// Whether the latest θ classified every row correctly, by log-odds of 0.1 or more.
  bool separates() const { return separates_; }

  /// The loss and its gradient.
  UNNORM_LAZY double operator()(const Eigen::VectorXd& theta, Eigen::VectorXd& gradient) {
    const Index d = size() - 1;
    const Eigen::VectorXd sums =
        sum(d + 3, [&](Index number, const Block<double>& u, Totals& total) {
          const Column<double> z = wrong_logits(number, u, theta);
          Column<double> slope;
          total[d + 1] += logistic_loss<double>(z, weights_.col(number), slope);
          slope *= signs_.col(number).array();
          add_column_inner_products<double>(u.data(), d, slope.data(), 1, {total.data(), 1, d});
          total[d] += slope.sum();
          total[d + 2] +=
              z.head(rows_in_block(design_.data().rows(), number)).maxCoeff() < -0.1 ? 0 : 1;
        });
    separates_ = sums[d + 2] == 0 && is_finite(sums[d + 1]);
    const Eigen::VectorXd shrinkage = penalties_.cwiseProduct(theta);
    gradient = sums.head(d + 1) + shrinkage;
    return sums[d + 1] + 0.5 * shrinkage.dot(theta);
  }

  /// The Hessian, ready to solve with.
  UNNORM_LAZY SemidefiniteSolver hessian(const Eigen::VectorXd& theta) const {
    Eigen::MatrixXd h = design_.weighted_square([&](Index number, const Block<double>& u) {
      return Column<double>(curvatures(number, u, theta).sqrt());
    });
    h.diagonal() += penalties_;
    const double noise = arithmetic_noise(design_.data().total_rows(), size());
    return {std::move(h), Eigen::VectorXd::Constant(size(), noise)};
  }

  /// The inverse of the Hessian's diagonal, or 0 where that is 0.
  UNNORM_LAZY Eigen::VectorXd inverse_diagonal(const Eigen::VectorXd& theta) {
    const Eigen::VectorXd sums =
        sum(size(), [&](Index number, const Block<double>& u, Totals& total) {
          const Column<double> c = curvatures(number, u, theta);
          for (Index j = 0; j < u.cols(); ++j) total[j] += (c * u.col(j).array().square()).sum();
          total[u.cols()] += c.sum();
        });
    return (sums + penalties_).unaryExpr([](double h) { return h > 0 ? 1 / h : 0; });
  }

  /// Whether a step moves no log-odds by more than `limit`, among rows that still count at θ.
  UNNORM_LAZY bool moves_less_than(const Eigen::VectorXd& theta, const Eigen::VectorXd& step,
                                   double limit) {
    const auto count = [&](Index number, const Block<double>& u, Totals& total) {
      const Column<double> change = wrong_logits(number, u, step).abs();
      if (change.maxCoeff() <= limit) return;
      total[0] += ((change > limit) && (curvatures(number, u, theta) > 0)).any() ? 1 : 0;
    };
    return all_finite(step) && sum(1, count)[0] == 0;
  }

 private:
  template <class Body>
  Eigen::VectorXd sum(Index totals, const Body& body) {
    const auto add = [&](Index number, int thread, Totals& total) {
      Block<double>& block = workspaces_.get(thread);
      design_.load(number, block);
      body(number, block, total);
    };
    Eigen::VectorXd sums = parallel_sum(design_.data().blocks(), totals, design_.threads(), add, 4);
    design_.data().ranks().reduce(sums);
    return sums;
  }

  UNNORM_LAZY Column<double> wrong_logits(Index number, const Block<double>& u,
                                          const Eigen::VectorXd& theta) const {
    Column<double> logits;
    multiply_columns<double>(u.data(), u.cols(), {theta.data(), 1, 1}, logits.data(), 1);
    return (logits + theta[u.cols()]) * signs_.col(number).array();
  }

  /// w p (1 − p) for each row.
  UNNORM_LAZY Column<double> curvatures(Index number, const Block<double>& u,
                                        const Eigen::VectorXd& theta) const {
    Column<double> c = wrong_logits(number, u, theta);
    const auto curvature = [](auto z, auto weight) {
      const auto e = simd::exp_minus_abs(z);
      return weight * e / ((1 + e) * (1 + e));
    };
    simd::transform(c.data(), curvature, c.data(), &weights_(0, number));
    return c;
  }

  const Design& design_;
  Block<double> signs_;    // a column for each block; 0 for padding
  Block<double> weights_;  // likewise
  Eigen::VectorXd penalties_;
  PerThread<Block<double>> workspaces_;
  bool separates_ = false;
};

}  // namespace unnorm::detail
