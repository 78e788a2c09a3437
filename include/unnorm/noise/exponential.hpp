// Noise that is a product of exponentials.
#pragma once

#include <cmath>
#include <string>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// Independent exponential variables on x ≥ 0.
template <Real S = double>
class ExponentialNoise {
 public:
  using Scalar = S;

  /// From a vector of positive means.
  explicit ExponentialNoise(const DataView& means) {
    const detail::Check check("ExponentialNoise");
    means_ = detail::as_vector(check, "means", means);
    for (Index j = 0; j < dimension(); ++j) {
      check.positive(detail::text("means[", j, "]"), means_[j]);
      log_peak_ -= std::log(means_[j]);
    }
  }

  /// The exponentials with the means of X, which must not be negative.
  static ExponentialNoise fit(const DataView& X, int threads = 0) {
    const detail::Check check("ExponentialNoise::fit");
    check.data("X", X, threads);
    Eigen::VectorXd means(X.cols());
    const double share = 1 / static_cast<double>(X.rows());  // taken first, so no sum overflows
    for (Index j = 0; j < X.cols(); ++j) {
      double mean = 0;
      for (Index i = 0; i < X.rows(); ++i) {
        mean += share * X(i, j);
        if (X(i, j) >= 0) continue;
        check.refuse("X is ", X(i, j), " at row ", i, ", column ", j, ", but must not be negative");
      }
      check.positive(detail::text("the mean of column ", j, " of X"), mean);
      means[j] = mean;
    }
    return ExponentialNoise(means);
  }

  /// The number of variables.
  Index dimension() const { return means_.size(); }
  /// The positive orthant.
  Support support() const { return ProductSet(dimension(), Domain::reals(0)); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "exponential"; }
  /// The mean of each variable.
  const Eigen::VectorXd& means() const { return means_; }

  /// The normalised log-density of each sample.
  void log_density(const Block<S>& x, Column<S>& out) const {
    out.setConstant(static_cast<S>(log_peak_));
    for (Index j = 0; j < dimension(); ++j) {
      const auto rate = static_cast<S>(1 / means_[j]);
      const auto add_variable = [&](auto sum, auto value) {
        return value >= 0 ? sum - rate * value : simd::broadcast(-kInfinity<S>);
      };
      simd::transform(out.data(), add_variable, out.data(), x.col(j).data());
    }
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    random.fill_uniform(out);
    for (Index j = 0; j < dimension(); ++j) {
      const auto mean = static_cast<S>(means_[j]);
      const auto invert = [&](auto uniform) { return -mean * simd::log(uniform); };
      simd::transform(out.col(j).data(), invert, out.col(j).data());
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  Eigen::VectorXd means_;
  double log_peak_ = 0;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, ExponentialNoise)

}  // namespace unnorm
