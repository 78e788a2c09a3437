// The options and the result of logistic regression.
#pragma once

#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/vector_math.hpp"
#include "unnorm/linalg/projection.hpp"
#include "unnorm/optimize/summary.hpp"

namespace unnorm {

/// Options of `fit_logistic`.
struct LogisticOptions {
  /// λ in the loss Σ wᵢ lossᵢ + ½ λ ‖weights‖², which is 1 / C in scikit-learn. The intercept is
  /// free.
  double l2_penalty = 0;
  /// wᵢ for each row; empty means 1. Zero is absence, and a whole number is repetition.
  Eigen::VectorXd sample_weights{};
  /// 0 means all that OpenMP offers. The result does not depend on it.
  int threads = 0;
  /// The most steps to take.
  int max_iterations = 1000;
  /// The search ends when the gain that is left, ½ gᵀH⁻¹g, is at most this share of the loss.
  double tolerance = 1e-12;
  /// Called after each step; returning false cancels.
  ProgressCallback progress{};
};

/// The model P(y = 1 | x) = 1 / (1 + exp(−intercept − weights · x)).
struct LogisticFit {
  /// The log-odds at x = 0.
  double intercept = 0;
  /// The change in the log-odds for a unit of each column.
  Eigen::VectorXd weights{};
  /// How the search went. Its loss is divided by Σ wᵢ, and includes the penalty.
  Summary summary{};
  /// The columns that add nothing, whose weights are 0: constant ones and, without a penalty,
  /// linear combinations of the others.
  std::vector<Index> redundant_columns{};
  /// The threads of the functions below; 0 means all that OpenMP offers.
  int threads = 0;

  /// ln(P(y = 1) / P(y = 0)) for each row.
  UNNORM_LAZY Eigen::VectorXd log_odds(const DataView& x) const {
    return logits("LogisticFit::log_odds", x);
  }

  /// P(y = 1) for each row.
  UNNORM_LAZY Eigen::VectorXd probabilities(const DataView& x) const {
    Eigen::VectorXd result = logits("LogisticFit::probabilities", x);
    const auto sigmoid = [](auto z) { return simd::sigmoid(z, simd::exp_minus_abs(z)); };
    Block<double> block;
    for (Index number = 0; number < x.blocks(); ++number) {
      DataView(result).load(number, block);
      simd::transform(block.data(), sigmoid, block.data());
      detail::store_block(block, number, result);
    }
    return result;
  }

  /// The more probable label of each row; 0 at even odds.
  UNNORM_LAZY Eigen::VectorXi predict(const DataView& x) const {
    return (logits("LogisticFit::predict", x).array() > 0).cast<int>();
  }

 private:
  UNNORM_LAZY Eigen::VectorXd logits(std::string_view function, const DataView& x) const {
    const detail::Check check(function);
    const Index d = weights.size();
    check.data_with_columns("X", x, d, threads);
    const Eigen::MatrixXd result = detail::projected<double>(
        x, Eigen::VectorXd::Zero(d), Eigen::VectorXd::Ones(d), weights.transpose(),
        Eigen::VectorXd::Constant(1, intercept), threads);
    detail::check_in_range(check, "X", result);
    return result;
  }
};

}  // namespace unnorm
