// What the engine is given, and what it gives back.
#pragma once

#include <vector>

#include "unnorm/engine/sampler.hpp"

namespace unnorm::detail {

/// An estimator: a model, a sampler and a loss.
template <Real Scalar>
struct Problem {
  Check check;               ///< Throws in the name of the public function.
  AnyModel<Scalar> model;    ///< From `guarded`, with the support that the fit settled on.
  Sampler<Scalar>& sampler;  ///< It is adapted during the fit.
  Loss<Scalar> loss;
  bool has_constant = true;      ///< Whether c is estimated. Otherwise it is 0.
  Index covariates = 0;          ///< How many of the first variables φ need not integrate over.
  Eigen::VectorXd l1_factors{};  ///< If given, they scale the L1 penalty alone.
};

/// Where a fit ended.
template <Real Scalar>
struct Solution {
  Contrast<Scalar> contrast;       ///< On all rows; after training, on the first of them.
  Minimum minimum;                 ///< θ followed by c, and how the search went.
  Eigen::VectorXd start{};         ///< Where it began.
  Evaluation at_minimum{};         ///< Of `contrast`, without penalties.
  std::vector<Index> unbounded{};  ///< As in NceSummary.

  Eigen::VectorXd parameters() const { return minimum.x.head(minimum.x.size() - 1); }
};

}  // namespace unnorm::detail
