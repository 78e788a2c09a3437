// The entry points for neighbours.
#pragma once

#include <optional>

#include "unnorm/neighbors/choose_search.hpp"
#include "unnorm/neighbors/nearest.hpp"

namespace unnorm {
namespace detail {

/// The neighbours of the queries, or of the rows themselves if there are none.
UNNORM_LAZY Neighbors find_neighbors(const DataView& X, const DataView* queries, Index k,
                                     const NeighborOptions& options) {
  constexpr Index kMaxRows = 1'000'000'000;
  constexpr Index kMaxPairs = Index{1} << 33;  // 100 GB
  const Check check("nearest_neighbors");
  check.that(X.rows() <= kMaxRows, "the number of rows of X", X.rows(), "at most ", kMaxRows);
  check.data("X", X, options.threads);
  if (queries != nullptr) check.data_with_columns("queries", *queries, X.cols(), options.threads);
  const Index others = queries != nullptr ? X.rows() : X.rows() - 1;
  check.that(1 <= k && k <= others, "k", k, "between 1 and the ", others,
             " rows that can be neighbours");
  check.that(options.recall > 0 && options.recall <= 1, "options.recall", options.recall,
             "above 0 and at most 1");
  const Index count = queries != nullptr ? queries->rows() : X.rows();
  check.that(count * k <= kMaxPairs, "k times the rows", count * k, "at most ", kMaxPairs);
  Neighbors result{Eigen::MatrixXi(count, k), Eigen::MatrixXd(count, k)};
  if (count == 0) return result;

  const MetricRows rows(check, "X", X, options.metric);
  std::optional<MetricRows> asked;
  if (queries != nullptr) asked.emplace(check, "queries", *queries, options.metric);
  const auto search = choose_search(*rows, asked ? &**asked : nullptr, k, options);
  const NeighborSink keep = [&, scale = search->scale()](Index i, std::span<const Found> found) {
    check_reached(check, "queries", i, found);
    for (Index j = 0; const auto& [square, row] : found) {
      result.indices(i, j) = row;
      result.distances(i, j++) = options.metric == Metric::cosine
                                     ? std::min(square / scale / scale / 2, 2.0)
                                     : std::sqrt(square) / scale;
    }
  };
  asked ? search->find(**asked, k, false, options.threads, keep)
        : search->find(k, options.threads, keep);
  if ((result.exact = search->is_exact())) return result;
  result.recall = RecallSample(*search, asked ? **asked : *rows, !asked, k,
                               Random(options.seed, "recall"), options.threads)
                      .recall(*search, options.threads);
  return result;
}

}  // namespace detail

template <class>
Neighbors nearest_neighbors(const DataView& X, Index k, const NeighborOptions& options) {
  return detail::find_neighbors(X, nullptr, k, options);
}

template <class>
Neighbors nearest_neighbors(const DataView& X, const DataView& queries, Index k,
                            const NeighborOptions& options) {
  return detail::find_neighbors(X, &queries, k, options);
}

template <class>
double suggest_eps(const DataView& X, Index min_points, double core_share, int threads) {
  constexpr Index kSample = 1000;
  const detail::Check check("suggest_eps");
  check.data("X", X, threads);
  check.between("min_points", min_points, 1, X.rows());
  check.that(core_share > 0 && core_share <= 1, "core_share", core_share, "above 0 and at most 1");
  const Eigen::MatrixXd sample = X.gather<double>(Random(0, "eps").subsample(X.rows(), kSample));
  // A row counts as its own neighbour, so one point would give no radius at all.
  const Index k = std::min(std::max<Index>(min_points, 2), X.rows());
  const Eigen::VectorXd radii =
      nearest_neighbors(X, sample, k, {.recall = 1, .threads = threads}).distances.col(k - 1);
  std::vector<double> rising(radii.begin(), radii.end());
  std::ranges::sort(rising);
  const auto rank = static_cast<Index>(std::ceil(core_share * static_cast<double>(radii.size())));
  const auto eps =
      std::find_if(rising.begin() + rank - 1, rising.end(), [](double r) { return r > 0; });
  if (eps == rising.end()) {
    check.fail(Cause::degenerate_data,
               "nearly every row of X has min_points copies, so any eps will do");
  }
  return *eps * (1 + 1e-12);  // beyond rounding, since rows may lie at exactly this distance
}

}  // namespace unnorm
