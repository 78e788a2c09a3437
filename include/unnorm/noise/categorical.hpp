// Noise of independent variables that each take a few values.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/noise/any_noise.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm {

/// Independent categorical variables. Its density is a probability mass.
template <Real S = double>
class CategoricalNoise {
 public:
  using Scalar = S;
  /// The most values that one variable may take.
  static constexpr double kMaxValues = 1e6;

  /// On a set of finite domains. `odds` has a vector for each variable, with a positive number in
  /// proportion to the probability of each value, in ascending order. Without it they are all
  /// equal.
  explicit CategoricalNoise(ProductSet set, std::vector<Eigen::VectorXd> odds = {});

  /// On this set, with the frequencies of X and half a count added to each value.
  static CategoricalNoise fit(const DataView& X, const ProductSet& set);

  /// On the values that occur in each column of X.
  static CategoricalNoise fit(const DataView& X);

  /// The number of variables.
  Index dimension() const { return std::ssize(domains_); }
  /// The values of each variable.
  Support support() const { return ProductSet(domains_); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "independent categorical"; }
  /// For each variable, the probabilities of its values in ascending order.
  const std::vector<Eigen::VectorXd>& probabilities() const { return probabilities_; }

  /// The logarithm of each sample's probability.
  void log_density(const Block<S>& x, Column<S>& out) const;

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    for (Index j = 0; j < dimension(); ++j) {
      for (S& value : out.col(j)) value = static_cast<S>(domains_[j][samplers_[j].draw(random)]);
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  static Index checked_size(const detail::Check& check, const Domain& domain, Index j) {
    check.that(domain.size() <= kMaxValues, detail::text("the domain of variable ", j),
               domain.name(), "a set of at most ", kMaxValues, " values");
    return static_cast<Index>(domain.size());
  }

  template <Real Value>
  static Index place(const Domain& domain, Value x) {
    return domain.values.empty() ? static_cast<Index>(x - domain.lower) : domain.position(x);
  }

  std::vector<Domain> domains_;
  std::vector<Eigen::VectorXd> probabilities_;
  std::vector<Eigen::VectorXd> log_probabilities_;
  std::vector<detail::DiscreteDistribution> samplers_;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, CategoricalNoise)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/noise/categorical_impl.hpp"
#endif
