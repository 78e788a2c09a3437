// The test of a sample's rank, and the way into the default noise.
#pragma once

#include "unnorm/default_noise/automatic.hpp"
#include "unnorm/default_noise/noise_like.hpp"
#include "unnorm/linalg/moments.hpp"
#include "unnorm/linalg/rank.hpp"

namespace unnorm::detail {

template <class>
void check_has_volume(const Check& check, const Eigen::MatrixXd& sample, double epsilon,
                      const Support& support) {
  Eigen::MatrixXd continuous(sample.rows(), sample.cols());
  Index count = 0;
  // The last part of a simplex follows from the others.
  const std::vector<Domain> domains = std::holds_alternative<Simplex>(support)
                                          ? std::vector<Domain>(sample.cols() - 1)
                                          : enclosing_domains(support);
  for (Index j = 0; const Domain& domain : domains) {
    const auto column = sample.col(j++);
    if (domain.discrete) continue;
    if (column.minCoeff() == column.maxCoeff()) {
      check.fail(Cause::degenerate_data,
                 sample.rows() == 1 ? "X has one row" : text("column ", j - 1, " of X is constant"),
                 ", which gives default noise no scale; give more varied data, or pass noise");
    }
    continuous.col(count++) = column;
  }
  if (count < 2) return;
  Moments found = moments(DataView(continuous).middle_cols(0, count), 1);
  found.epsilon = epsilon;
  const Index rank = factor_by_rank(found.correlation(), found.standard_deviations(),
                                    rounding_noise(found), found.count - 1)
                         .factor.cols();
  if (rank == count) return;
  check.fail(Cause::degenerate_data, "the ", count, " continuous columns of X have rank ", rank,
             " after centring (", sample.rows(),
             " rows), so they have no density; drop dependent columns, or give ", "more rows");
}

template <class>
AnyNoise<double> noise_like(const Eigen::MatrixXd& sample, const Support& support, int threads) {
  return automatic_noise(sample, support, threads);
}

}  // namespace unnorm::detail
