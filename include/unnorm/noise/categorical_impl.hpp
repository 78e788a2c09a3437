// The probabilities of categorical noise, given or counted.
#pragma once

#include "unnorm/noise/categorical.hpp"

namespace unnorm {

template <Real S>
CategoricalNoise<S>::CategoricalNoise(ProductSet set, std::vector<Eigen::VectorXd> odds)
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

template <Real S>
CategoricalNoise<S> CategoricalNoise<S>::fit(const DataView& X, const ProductSet& set) {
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

template <Real S>
CategoricalNoise<S> CategoricalNoise<S>::fit(const DataView& X) {
  detail::Check("CategoricalNoise::fit").data("X", X);
  std::vector<Domain> domains;
  std::vector<double> column(X.rows());
  for (Index j = 0; j < X.cols(); ++j) {
    for (Index i = 0; i < X.rows(); ++i) column[i] = X(i, j);
    domains.push_back(Domain::of(column));
  }
  return fit(X, ProductSet(std::move(domains)));
}

template <Real S>
void CategoricalNoise<S>::log_density(const Block<S>& x, Column<S>& out) const {
  Column<double> sum = Column<double>::Zero();
  for (Index j = 0; j < dimension(); ++j) {
    for (Index i = 0; i < kBlockRows; ++i) {
      const bool possible = domains_[j].contains(x(i, j));
      sum[i] += possible ? log_probabilities_[j][place(domains_[j], x(i, j))] : -kInfinity<>;
    }
  }
  out = sum.cast<S>();
}

}  // namespace unnorm
