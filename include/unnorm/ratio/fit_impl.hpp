// Estimating the ratio of two densities from a sample of each.
#pragma once

#include <algorithm>
#include <utility>

#include "unnorm/ratio/default_fitter.hpp"
#include "unnorm/ratio/fit.hpp"
#include "unnorm/ratio/model_fitter.hpp"

namespace unnorm {
namespace detail {

/// Checks the arguments, and copies the samples in random order.
UNNORM_LAZY std::pair<ShuffledSample, ShuffledSample> checked_samples(
    const Check& check, const DataView& P, const DataView& Q, const DensityRatioOptions& options) {
  check.data("P", P, options.threads);
  check.data_to_fit("Q", Q, P.cols(), options.threads);
  check.between("options.bridges", options.bridges, 0, DensityRatioOptions::kMaxBridges);
  return {{P.gather<double>(index_range(0, P.rows())), options.seed},
          {Q.gather<double>(index_range(0, Q.rows())), options.seed}};
}

/// Fits the bridges, and then the terms for codes.
UNNORM_LAZY DensityRatioFit fit_default_ratio(const Check& check, ShuffledSample p,
                                              ShuffledSample q, double epsilon,
                                              const DensityRatioOptions& options) {
  // The quadratic of two Gaussians fits three codes in any order. With more codes whose frequencies
  // jump, the bridges would add only their errors.
  constexpr Index kFewCodes = 3;
  const SerialEigen serial;
  PooledRows pool(p, q);
  const Indices recurring = recurring_columns(pool.x, pool.originals);
  Eigen::VectorXd from_p = Eigen::VectorXd::Zero(pool.x.rows());
  from_p.head(pool.p_rows).setOnes();
  Indices hidden;
  for (const Index j : recurring) {
    const Codes codes(pool.x, {j});
    if (codes.size() > kFewCodes &&
        code_effect(codes, from_p, std::max(p.repeats, q.repeats)).jumps) {
      hidden.push_back(j);
      p.x.col(j).setZero();  // the bridges ignore a constant column
      q.x.col(j).setZero();
    }
  }
  DensityRatioFit fit = fit_default_bridges(
      check, {std::move(p), std::move(q), epsilon, options.threads}, /*warp=*/true, options);
  if (recurring.empty()) return fit;
  pool.log_ratio = fit.log_ratio(pool.x);
  fit.code_terms = std::make_shared<CodeTerms>(pool, hidden, recurring);
  fit.divergence = pool.log_ratio.head(pool.p_rows).mean();
  return fit;
}

}  // namespace detail

template <class>
DensityRatioFit fit_density_ratio(const DataView& P, const DataView& Q,
                                  const DensityRatioOptions& options) {
  const detail::Check check("fit_density_ratio");
  auto [p, q] = detail::checked_samples(check, P, Q, options);
  const double epsilon = std::max(P.epsilon(), Q.epsilon());
  return detail::fit_default_ratio(check, std::move(p), std::move(q), epsilon, options);
}

template <Real Scalar>
DensityRatioFit detail::fit_model_ratio(const AnyModel<Scalar>& model, const DataView& P,
                                        const DataView& Q, const DensityRatioOptions& options) {
  const detail::Check check("fit_density_ratio");
  check.not_empty("P", P);
  check.columns("P", P, model.dimension());
  auto [p, q] = detail::checked_samples(check, P, Q, options);
  const double epsilon = std::max(P.epsilon(), Q.epsilon());
  return detail::fit_model_bridges(check, model,
                                   {std::move(p), std::move(q), epsilon, options.threads}, options);
}

}  // namespace unnorm
