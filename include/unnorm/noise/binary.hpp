// Noise of independent bits or spins.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "unnorm/noise/any_noise.hpp"
#include "unnorm/noise/categorical.hpp"

namespace unnorm {

/// Independent variables that are each `low` or `high`, such as 0 and 1, or −1 and 1.
template <Real S = double>
class BinaryNoise : public CategoricalNoise<S> {
 public:
  /// From a vector with each variable's probability of `high`, strictly between 0 and 1.
  explicit BinaryNoise(const DataView& probabilities, double low = 0, double high = 1)
      : CategoricalNoise<S>(with_probabilities(probabilities, low, high)) {}

  /// With the frequencies of X, half a count added to each value. The two values are the least and
  /// the greatest of all X, so a constant column is allowed.
  static BinaryNoise fit(const DataView& X) {
    const detail::Check check("BinaryNoise::fit");
    check.data("X", X);
    double low = X(0, 0);
    double high = low;
    for (Index j = 0; j < X.cols(); ++j) {
      for (Index i = 0; i < X.rows(); ++i) {
        low = std::min(low, X(i, j));
        high = std::max(high, X(i, j));
      }
    }
    if (low == high) check.refuse("X is ", low, " throughout, but must take two values");
    return BinaryNoise(CategoricalNoise<S>::fit(X, ProductSet(X.cols(), Domain::of({low, high}))));
  }

  /// What the noise is, for the summary of a fit.
  std::string name() const { return "independent binary"; }

 private:
  explicit BinaryNoise(CategoricalNoise<S> noise) : CategoricalNoise<S>(std::move(noise)) {}

  static CategoricalNoise<S> with_probabilities(const DataView& given, double low, double high) {
    const detail::Check check("BinaryNoise");
    check.that(low < high, "low", low, "below high, ", high);
    std::vector<Eigen::VectorXd> odds;
    for (const double p : detail::as_vector(check, "probabilities", given)) {
      check.that(p > 0 && p < 1, detail::text("probabilities[", odds.size(), "]"), p,
                 "strictly between 0 and 1");
      odds.emplace_back(2)[0] = 1 - p;
      odds.back()[1] = p;
    }
    return CategoricalNoise<S>(ProductSet(std::ssize(odds), Domain::of({low, high})), odds);
  }
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, BinaryNoise)

}  // namespace unnorm
