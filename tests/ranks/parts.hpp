// Cutting rows into parts for ranks, and comparing what the ranks find.
#pragma once

#include <numeric>

#include "ranks/world.hpp"
#include "support/catch.hpp"
#include "support/samples.hpp"

namespace unnorm::test {

/// The rows in the order of their first column, so that each rank's part is unlike the others.
inline Eigen::MatrixXd sorted_rows(const Eigen::MatrixXd& X) {
  std::vector<Index> order(X.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return X(i, 0); });
  return X(order, Eigen::indexing::all);
}

/// A rank's rows. If `is_lopsided`, the first of several has none, and the later ones ever more.
inline Eigen::MatrixXd rows_of_rank(const Eigen::MatrixXd& X, const Ranks& ranks,
                                    bool is_lopsided) {
  const auto edge = [&](Index r) {
    const Index n = ranks.size();
    return is_lopsided && n > 1 ? X.rows() * r * (r - 1) / (n * (n - 1)) : X.rows() * r / n;
  };
  const Index count = edge(ranks.rank() + 1) - edge(ranks.rank());
  return count > 0 ? Eigen::MatrixXd(X.middleRows(edge(ranks.rank()), count)) : Eigen::MatrixXd();
}

/// The entries of these matrices, one after another.
template <class... Parts>
Eigen::VectorXd flattened(const Parts&... parts) {
  Eigen::VectorXd all((parts.size() + ...));
  Index filled = 0;
  ((all.segment(filled, parts.size()) = parts.reshaped().template cast<double>(),
    filled += parts.size()),
   ...);
  return all;
}

/// What the work gives, which must be the same on all ranks, bit for bit.
inline Eigen::VectorXd agreed(const RankWork& work) {
  const std::vector<RankOutcome> outcomes = on_all_ranks(work);
  for (const RankOutcome& outcome : outcomes) {
    INFO(outcome.error);
    REQUIRE(outcome.error.empty());
    REQUIRE(outcome.values.size() == outcomes[0].values.size());
    CHECK(outcome.values == outcomes[0].values);
  }
  return outcomes[0].values;
}

/// The largest difference between that and what one process gives, in units of its largest value.
inline double gap_from_one_process(const RankWork& work) {
  const Eigen::VectorXd alone = work({});
  const Eigen::VectorXd together = agreed(work);
  REQUIRE(together.size() == alone.size());
  return largest_gap(together, alone) / alone.cwiseAbs().maxCoeff();
}

}  // namespace unnorm::test
