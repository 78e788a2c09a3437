// Estimating the ratio of two densities: bridges between waymarks (telescope.hpp) give a smooth
// log-ratio, and each column of codes then adds a correction of its own (code_term.hpp).
#pragma once

#include <algorithm>
#include <memory>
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
  return {{P, options.seed}, {Q, options.seed}};
}

template <Real Scalar>
DensityRatioFit fit_model_ratio(const AnyModel<Scalar>& model, const DataView& P, const DataView& Q,
                                const DensityRatioOptions& options) {
  const Check check("fit_density_ratio");
  const SerialEigen serial;
  check.not_empty("P", P);
  check.columns("P", P, model.dimension());
  auto [p, q] = checked_samples(check, P, Q, options);
  TwoSamples samples(std::move(p), std::move(q), options.threads);
  return telescope(check, samples, ModelFitter<Scalar>(check, model, samples, options), options);
}

}  // namespace detail

template <class>
DensityRatioFit fit_density_ratio(const DataView& P, const DataView& Q,
                                  const DensityRatioOptions& options) {
  using namespace detail;
  // The quadratic of two Gaussians fits three codes in any order. With more codes whose frequencies
  // jump, the bridges would add only their errors.
  constexpr Index kFewCodes = 3;
  const Check check("fit_density_ratio");
  const SerialEigen serial;
  auto [p, q] = checked_samples(check, P, Q, options);
  PooledRows pool(p, q);
  const Indices recurring = recurring_columns(pool.x, pool.originals);
  Eigen::VectorXd from_p = Eigen::VectorXd::Zero(pool.x.rows());
  from_p.head(pool.p_rows).setOnes();
  Indices hidden;
  for (const Index j : recurring) {
    const Codes codes(pool.x, {j});
    const double repeats = std::max(p.repeats, q.repeats);
    if (codes.size() <= kFewCodes || !code_effect(codes, from_p, repeats).jumps) continue;
    hidden.push_back(j);
    p.x.col(j).setZero();  // the bridges ignore a constant column
    q.x.col(j).setZero();
  }
  DensityRatioFit fit = fit_default_bridges(check, {std::move(p), std::move(q), options.threads},
                                            /*warp=*/true, options);
  if (recurring.empty()) return fit;
  pool.log_ratio = fit.log_ratio(pool.x);
  fit.code_terms = std::make_shared<const CodeTerms>(pool, hidden, recurring);
  fit.divergence = pool.log_ratio.head(pool.p_rows).mean();
  return fit;
}

}  // namespace unnorm
