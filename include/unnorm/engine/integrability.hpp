// Whether φ has a finite integral over its support.
#pragma once

#include <vector>

#include "unnorm/engine/edges.hpp"
#include "unnorm/engine/tails.hpp"

namespace unnorm::detail {

/// From a block of typical points. The variables before `first` are covariates.
template <Real Scalar>
bool integrates(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                const Block<double>& origins, Index first = 0) {
  TailExplorer<Scalar> tails(model, parameters, origins, first);
  return !tails.diverges_along_rays() && !tails.diverges_along_ridge() &&
         !EdgeExplorer<Scalar>(model, parameters, origins, first).has_pole();
}

/// Throws FitError unless it has.
template <Real Scalar>
void check_integrates(const Check& check, const AnyModel<Scalar>& model,
                      const Eigen::VectorXd& parameters, const Block<double>& origins,
                      Index first = 0) {
  if (integrates(model, parameters, origins, first)) return;
  const std::vector<Domain> domains = domains_of(model.support());
  check.fail(Cause::not_integrable, "φ does not integrate over ",
             describe(ProductSet(std::vector(domains.begin() + first, domains.end()))),
             ", so it is no density there; declare the set that the model lives on with ",
             "with_support (such as a Box or a ProductSet), or make φ decay by another term ",
             "or by bounds on θ");
}

}  // namespace unnorm::detail
