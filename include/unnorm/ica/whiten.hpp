// Whitening for ICA, and the data that it cannot take.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/ica/recording.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// Refuses a value so far from all others of its column that whitening would round them away.
UNNORM_LAZY void refuse_fill_values(const Check& check, const DataView& X, const Moments& moments) {
  constexpr double kFar = 1e6;
  const Eigen::VectorXd deviations = moments.standard_deviations();
  const RowList some = Random(0, "fill values").subsample(X.rows(), 64);
  for (Index j = 0; j < X.cols(); ++j) {
    std::vector<double> sample;
    for (const Index row : some) sample.push_back(X(row, j));
    // One value that far lifts the deviation to at least kFar / √n times the range of the others.
    const double body = quantile(sample, 0.75) - quantile(sample, 0.25);
    if (deviations[j] <= body * kFar / (2 * std::sqrt(X.rows()))) continue;
    Eigen::VectorXd column(X.rows());
    for (Index row = 0; row < X.rows(); ++row) column[row] = X(row, j);
    const auto [low, high] = std::minmax_element(column.begin(), column.end());
    double inner_low = *high;
    double inner_high = *low;
    for (const double value : column) {
      if (value > *low) inner_low = std::min(inner_low, value);
      if (value < *high) inner_high = std::max(inner_high, value);
    }
    if (!(inner_low < inner_high) || *high - *low < kFar * (inner_high - inner_low)) continue;
    const auto extreme = *high - inner_high > inner_low - *low ? high : low;
    check.refuse("X has ", *extreme, " at row ", extreme - column.begin(), ", column ", j,
                 ", over a million times as far out as the column's other values; if it stands for "
                 "a missing value, remove its rows");
  }
}

/// Whitens X to its rank or to fewer components, or refuses it.
UNNORM_LAZY Whitening whiten_for_ica(const Check& check, const DataView& X, Index components,
                                     int threads) {
  constexpr Index kMaxSources = 1024;
  check.between("options.components", components, 0, std::min(X.cols(), kMaxSources));
  if (components == 0 && X.rows() <= X.cols()) {
    check.refuse("X has ", X.rows(), " samples in ", X.cols(),
                 " dimensions, but needs more samples ",
                 "than dimensions (rows are samples), or a small options.components");
  }
  constexpr Index kMaxColumns = 4096;
  if (X.cols() > (components == 0 ? kMaxSources : kMaxColumns)) {
    check.refuse("X has ", X.cols(), " columns, but may have at most ", kMaxSources, ", or ",
                 kMaxColumns, " with options.components; reduce it with fit_pca first");
  }
  const Moments found = moments(X, threads);
  refuse_fill_values(check, X, found);
  Whitening white = whitening(found, components);
  if (white.rank == 0) check.refuse("every column of X is constant, so there are no sources");
  check.that(components <= white.rank, "options.components", components, "at most the rank of X, ",
             white.rank);
  const Index sources = white.forward.rows();
  if (X.rows() < 2 * (sources + 1)) {
    check.refuse("X has ", X.rows(), " samples, but ", sources, " sources need at least ",
                 2 * (sources + 1), "; give more samples or fewer options.components");
  }
  return white;
}

}  // namespace unnorm::detail
