// The distributions that chains pass through. With q the product of the variables' marginals, they
// are φ^β q^(1 − β), from q at β = 0 to the model at β = 1, as densities of the free coordinates.
#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "unnorm/engine/conditionals.hpp"
#include "unnorm/stats/marginal.hpp"

namespace unnorm::detail {

template <Real Scalar>
struct Target {
  AnyModel<Scalar> model;  ///< Guarded, and in free coordinates if its support has a chart.
  Vector<Scalar> theta;
  std::vector<Marginal> marginals;           ///< None for permutations, where q is uniform.
  std::optional<Permutations> permutations;  ///< The support, if it is that.
  std::vector<Index> smooth;                 ///< The continuous variables.
  std::vector<Index> discrete;               ///< The others, but for those of permutations.
  std::vector<Index> stretchable;            ///< The continuous ones that are no angles.
  bool is_warped = false;                    ///< Whether any u differs from its x.
  double log_peak = 0;                       ///< ln q where that is greatest.

  Target(AnyModel<Scalar> guarded_model, const Eigen::VectorXd& parameters,
         std::vector<Marginal> each)
      : model(std::move(guarded_model)),
        theta(parameters.head(model.parameter_count()).template cast<Scalar>()),
        marginals(std::move(each)) {
    if (const Support support = model.support(); std::holds_alternative<Permutations>(support)) {
      permutations = std::get<Permutations>(support);
      for (Index k = 2; k <= dimension(); ++k) log_peak -= std::log(static_cast<double>(k));
    }
    for (Index j = 0; const Marginal& marginal : marginals) {
      if (marginal.is_smooth() && !marginal.is_angle()) stretchable.push_back(j);
      (marginal.is_smooth() ? smooth : discrete).push_back(j++);
      is_warped = is_warped || marginal.is_warped();
      log_peak += marginal.log_peak();
    }
  }

  Index dimension() const { return model.dimension(); }
};

/// The powers of φ and of q. Beyond β = 1, where a check goes, q plays no part.
template <Real Scalar>
struct Powers {
  Scalar of_model;
  Scalar of_marginals;

  Powers(double beta)
      : of_model(static_cast<Scalar>(beta)),
        of_marginals(static_cast<Scalar>(std::max(0.0, 1 - beta))) {}
};

/// The domains of a model's variables, with what φ shows of them at some points. One that is
/// undefined below 0 is a half-line. An interval whose ends are alike and in use is a circle.
template <Real Scalar>
std::vector<Domain> apparent_domains(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
                                     const Block<Scalar>& points) {
  constexpr Scalar kInUse = 5;  // nats below a typical point
  std::vector<Domain> domains = domains_of(model.support());
  Conditionals<Scalar> conditionals;
  Block<Scalar> values(kBlockRows, 3);
  Block<Scalar> heights;
  for (Index j = 0; j < std::ssize(domains); ++j) {
    Domain& domain = domains[j];
    if (domain.discrete || domain.periodic) continue;
    values.col(0) = points.col(j);
    if (!is_finite(domain.lower) && points.col(j).minCoeff() > 0) {
      values.col(1) = -points.col(j);
      values.col(2) = Scalar(-1e-3) * points.col(j);
      conditionals.evaluate(model, theta, points, j, values, heights);
      if (!is_finite(heights.rightCols(2).maxCoeff())) domain.lower = 0;
    } else if (is_finite(domain.upper - domain.lower)) {
      values.col(1).setConstant(static_cast<Scalar>(domain.lower));
      values.col(2).setConstant(static_cast<Scalar>(domain.upper));
      conditionals.evaluate(model, theta, points, j, values, heights);
      domain.periodic = all_finite(heights) &&
                        (heights.col(1) - heights.col(2)).cwiseAbs().maxCoeff() < Scalar(0.1) &&
                        (heights.col(1) - heights.col(0)).maxCoeff() > -kInUse;
    }
  }
  return domains;
}

}  // namespace unnorm::detail
