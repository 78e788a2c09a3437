// Nearest neighbours: the result and the entry points.
#pragma once

#include "unnorm/core/data_view.hpp"
#include "unnorm/neighbors/options.hpp"

namespace unnorm {

/// The neighbours of some rows.
struct Neighbors {
  Eigen::MatrixXi indices{};    ///< A row for each: its neighbours' rows in X, the nearest first.
  Eigen::MatrixXd distances{};  ///< Theirs, which are exact in any case.
  bool exact = true;            ///< Whether these are certain to be the nearest.
  double recall = 1;            ///< The share of the true neighbours among them, in a sample.
};

/// The k nearest other rows of each row of X.
UNNORM_LAZY Neighbors nearest_neighbors(const DataView& X, Index k,
                                        const NeighborOptions& options = {});

/// The k nearest rows of X for each row of `queries`.
UNNORM_LAZY Neighbors nearest_neighbors(const DataView& X, const DataView& queries, Index k,
                                        const NeighborOptions& options = {});

/// An `eps` for `fit_dbscan` that makes core rows of about this share of the rows.
UNNORM_LAZY double suggest_eps(const DataView& X, Index min_points, double core_share = 0.95,
                               int threads = 0);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/neighbors/nearest_impl.hpp"
#endif
