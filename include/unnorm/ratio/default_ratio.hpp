// The default model of fit_density_ratio: terms for the frequencies of unordered codes, bridges for
// the other columns, and terms for how those differ within each code.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "unnorm/ratio/default_fitter.hpp"

namespace unnorm::detail {

/// Fits the default model to two shuffled samples whose values have this relative rounding error.
UNNORM_LAZY DensityRatioFit fit_default_ratio(const Check& check, ShuffledSample p,
                                              ShuffledSample q, double epsilon,
                                              const DensityRatioOptions& options) {
  // The bridges follow so few codes in any order, and also their interactions with each other.
  constexpr Index kFewCodes = 10;
  const SerialEigen serial;
  CommonFrame::check_size(check, p.x.cols(), std::min(p.x.rows(), q.x.rows()));
  PooledRows pool(p, q);
  const Indices recurring = recurring_columns(pool.x, pool.originals);
  const Indices all = index_range(0, pool.x.cols());
  Eigen::VectorXd bridged = Eigen::VectorXd::Zero(pool.x.rows());
  std::vector<CodeTerm> terms;
  const auto add_term = [&](const Indices& columns, const Indices& others) {
    std::optional<CodeTerm> term = CodeTerm::fit(pool, columns, others, bridged, options.threads);
    if (!term) return false;
    for (Index i = 0; i < pool.x.rows(); ++i) pool.log_ratio[i] += (*term)(pool.x, i, bridged[i]);
    terms.push_back(std::move(*term));
    return true;
  };

  std::vector<Indices> factors;
  for (const Index j : recurring) {
    const Codes codes(pool.x, {j});
    if (codes.size() > 2) factors.push_back({j});
    if (codes.size() <= kFewCodes) continue;
    if (unordered_share(codes, pool.from_p, std::max(p.repeats, q.repeats)) == 0) continue;
    if (!add_term({j}, {})) continue;
    p.x.col(j).setZero();  // the bridges ignore a constant column
    q.x.col(j).setZero();
  }
  if (recurring.size() > 1) factors.push_back(recurring);

  const Index p_rows = p.x.rows();
  TwoSamples samples(std::move(p), std::move(q), epsilon, options.threads);
  DensityRatioFit fit = fit_default_bridges(check, std::move(samples), /*warp=*/true, options);
  if (factors.empty()) return fit;
  bridged = fit.log_ratio(pool.x);
  pool.log_ratio += bridged;
  for (const Indices& columns : factors) add_term(columns, excluding(all, columns));
  fit.code_terms = std::move(terms);
  fit.divergence = pool.log_ratio.head(p_rows).mean();
  return fit;
}

}  // namespace unnorm::detail
