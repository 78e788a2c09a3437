// The part of the kernel for a local batch: the terms of one variable in a block of rows.
#pragma once

#include "unnorm/engine/alternatives.hpp"
#include "unnorm/engine/conditionals.hpp"

namespace unnorm::detail {

/// Member 0 of a term is the row's own value, and the others are its alternatives.
template <Real Scalar>
class SiteTerms {
 public:
  /// Sets z to the log-ratios of variable j. The arguments must last until the next call.
  void load(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
            const Alternatives& alternatives, Index block, const Block<Scalar>& rows, Index j,
            Block<Scalar>& z) {
    model_ = &model;
    theta_ = &theta;
    rows_ = &rows;
    variable_ = j;
    alternatives.fill(block, rows, j, values_, log_noise_);
    evaluate(theta, z);
    if (log_noise_.size() > 0) z -= log_noise_;
    if (all_finite(z)) return;
    // The gradient may be NaN where ln φ is −∞, so the model is not asked for it there.
    const auto if_present = [](auto ratio, auto value, auto own) {
      return ratio > -kInfinity<Scalar> ? value : own;
    };
    for (Index k = 1; k < z.cols(); ++k) {
      simd::transform(&values_(0, k), if_present, &z(0, k), &values_(0, k), values_.data());
    }
  }

  /// ln φ of each member at any θ, less a term of the row.
  void evaluate(const Vector<Scalar>& theta, Block<Scalar>& out) {
    conditionals_.evaluate(*model_, theta, *rows_, variable_, values_, out);
  }

  /// Adds Σ weights ∇ ln φ over the members. Each row of weights sums to 0.
  void add_gradient(const Block<Scalar>& weights, Vector<Scalar>& sum) {
    conditionals_.add_gradient(*model_, *theta_, *rows_, variable_, values_, weights, sum);
  }

  /// Keeps one alternative in each term, drawn in proportion to its slope.
  void keep_one(const Block<Scalar>& slopes, Random& random) {
    if (values_.cols() <= 2) return;
    Column<Scalar> tickets;
    random.fill_uniform(tickets);
    tickets *= -slopes.col(0).array();
    const auto pick = [](auto ticket, auto value, auto kept) { return ticket > 0 ? value : kept; };
    for (Index k = 2; k < values_.cols(); ++k) {
      tickets -= slopes.col(k - 1).array();
      simd::transform(&values_(0, 1), pick, tickets.data(), &values_(0, k), &values_(0, 1));
    }
    values_.conservativeResize(Eigen::NoChange, 2);
  }

 private:
  const AnyModel<Scalar>* model_ = nullptr;
  const Vector<Scalar>* theta_ = nullptr;
  const Block<Scalar>* rows_ = nullptr;
  Index variable_ = 0;
  Block<Scalar> values_;
  Block<Scalar> log_noise_;
  Conditionals<Scalar> conditionals_;
};

}  // namespace unnorm::detail
