// Noise of independent variables that each take a few values.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/noise/any_noise.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm {

/// Independent categorical variables. Its density is a probability mass.
template <Real S = double>
class CategoricalNoise {
 public:
  using Scalar = S;
  /// The most values that one variable may take.
  static constexpr double kMaxValues = 1e6;

  /// On a set of finite domains. `odds` has a vector for each variable, with a positive number in
  /// proportion to the probability of each value, in rising order. Without it they are all equal.
  explicit CategoricalNoise(ProductSet set, std::vector<Eigen::VectorXd> odds = {})
      : domains_(std::move(set.domains)), probabilities_(std::move(odds)) {
    const detail::Check check("CategoricalNoise");
    const bool uniform = probabilities_.empty();
    if (!uniform) check.size("odds", std::ssize(probabilities_), dimension());
    for (Index j = 0; j < dimension(); ++j) {
      const Index size = checked_size(check, domains_[j], j);
      if (uniform) probabilities_.emplace_back(Eigen::VectorXd::Ones(size));
      Eigen::VectorXd& shares = probabilities_[j];
      const std::string name = detail::text("odds[", j, "]");
      check.size(name, shares.size(), size);
      for (const double share : shares) check.positive(name, share);
      shares /= shares.sum();
      log_probabilities_.emplace_back(shares.unaryExpr([](double p) { return std::log(p); }));
      samplers_.emplace_back(shares);
    }
  }

  /// On this set, with the frequencies of X and half a count added to each value.
  static CategoricalNoise fit(const DataView& X, const ProductSet& set) {
    const detail::Check check("CategoricalNoise::fit");
    check.data_to_fit("X", X, std::ssize(set.domains));
    std::vector<Eigen::VectorXd> counts;
    for (Index j = 0; j < X.cols(); ++j) {
      const Domain& domain = set.domains[j];
      counts.emplace_back(Eigen::VectorXd::Constant(checked_size(check, domain, j), 0.5));
      X.visit([&](auto x) {
        for (Index i = 0; i < X.rows(); ++i) {
          if (!domain.contains(x(i, j))) {
            check.refuse("X is ", x(i, j), " at row ", i, ", column ", j, ", but must be in ",
                         domain.name());
          }
          counts[j][place(domain, x(i, j))] += 1;
        }
      });
    }
    return CategoricalNoise(set, std::move(counts));
  }

  /// On the values that occur in each column of X.
  static CategoricalNoise fit(const DataView& X) {
    detail::Check("CategoricalNoise::fit").data("X", X);
    std::vector<Domain> domains;
    std::vector<double> column(X.rows());
    for (Index j = 0; j < X.cols(); ++j) {
      for (Index i = 0; i < X.rows(); ++i) column[i] = X(i, j);
      domains.push_back(Domain::of(column));
    }
    return fit(X, ProductSet(std::move(domains)));
  }

  /// The number of variables.
  Index dimension() const { return std::ssize(domains_); }
  /// The values of each variable.
  Support support() const { return ProductSet(domains_); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "independent categorical"; }
  /// For each variable, the probabilities of its values in rising order.
  const std::vector<Eigen::VectorXd>& probabilities() const { return probabilities_; }

  /// The logarithm of each sample's probability.
  void log_density(const Block<S>& x, Column<S>& out) const {
    Column<double> sum = Column<double>::Zero();
    for (Index j = 0; j < dimension(); ++j) {
      for (Index i = 0; i < kBlockRows; ++i) {
        const bool possible = domains_[j].contains(x(i, j));
        sum[i] += possible ? log_probabilities_[j][place(domains_[j], x(i, j))] : -kInfinity<>;
      }
    }
    out = sum.cast<S>();
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    for (Index j = 0; j < dimension(); ++j) {
      for (S& value : out.col(j)) value = static_cast<S>(domains_[j][samplers_[j].draw(random)]);
    }
  }

 private:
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

}  // namespace unnorm
