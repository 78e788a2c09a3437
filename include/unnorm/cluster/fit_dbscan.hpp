// Density-based clustering: the options, the result and the entry point.
#pragma once

#include "unnorm/core/data_view.hpp"

namespace unnorm {

/// Options of fit_dbscan.
struct DbscanOptions {
  /// 0 means all that OpenMP offers. The result does not depend on it.
  int threads = 0;
};

/// A clustering by DBSCAN.
struct DbscanFit {
  /// The label of a row that belongs to no cluster.
  static constexpr int kNoise = -1;

  Eigen::VectorXi labels;    ///< Clusters count from 0, in the order of their first core rows.
  Eigen::ArrayX<bool> core;  ///< Whether each row is a core row.
  Index clusters = 0;        ///< The number of clusters.
};

/// Finds clusters as regions of high density. A core row has at least `min_points` rows, itself
/// included, at a Euclidean distance of at most `eps`. Core rows that near each other share a
/// cluster. Any other row joins its nearest core row within `eps`, or is noise.
UNNORM_LAZY DbscanFit fit_dbscan(const DataView& x, double eps, Index min_points,
                                 const DbscanOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/cluster/fit_dbscan_impl.hpp"
#endif
