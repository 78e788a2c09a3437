// Whitening for ICA, and the data that it cannot take.
#pragma once

#include "unnorm/ica/dropouts.hpp"
#include "unnorm/ica/rounding.hpp"
#include "unnorm/stats/column_profile.hpp"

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
    if (deviations[j] <= ColumnProfile(sample).range(0.25) * kFar / (2 * std::sqrt(X.rows())))
      continue;
    const ColumnProfile column(X, j);
    if (column.range() == 0) continue;
    const double low = *std::ranges::upper_bound(column.sorted(), column.least());
    const double high = *(std::ranges::lower_bound(column.sorted(), column.greatest()) - 1);
    if (!(low < high) || column.range() < kFar * (high - low)) continue;
    const double extreme =
        column.greatest() - high > low - column.least() ? column.greatest() : column.least();
    Index row = 0;
    while (X(row, j) != extreme) ++row;
    check.refuse("X has ", extreme, " at row ", row, ", column ", j,
                 ", over a million times as far out as the column's other values; if it stands for "
                 "a missing value, remove its rows");
  }
}

/// The moments of some rows, which are copied a few at a time.
UNNORM_LAZY Moments moments_of_rows(const DataView& X, const RowList& rows, int threads) {
  constexpr std::size_t kRowsAtOnce = 16 * kBlockRows;
  Moments total;
  for (std::size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const auto part = std::span(rows).subspan(first, std::min(kRowsAtOnce, rows.size() - first));
    total.merge(moments(X.gather<double>(part), threads));
  }
  total.epsilon = X.epsilon();
  return combined(std::move(total), X.cols(), X.ranks());
}

/// The data as ICA takes it in.
struct WhitenedData {
  Moments of_all_rows;  ///< These set the mean and the variance of the sources.
  RowList rows;         ///< The rows outside dropouts.
  Whitening whitening;  ///< Of those rows.
};

/// Whitens X to its rank or to fewer components, or refuses it.
UNNORM_LAZY WhitenedData whiten_for_ica(const Check& check, const DataView& X, Index components,
                                        int threads) {
  constexpr Index kMaxSources = 1024;
  check.between("options.components", components, 0, std::min(X.cols(), kMaxSources));
  if (components == 0 && X.total_rows() <= X.cols()) {
    check.refuse("X has ", X.total_rows(), " samples in ", X.cols(),
                 " dimensions, but needs more samples ",
                 "than dimensions (rows are samples), or a small options.components");
  }
  constexpr Index kMaxColumns = 4096;
  if (X.cols() > (components == 0 ? kMaxSources : kMaxColumns)) {
    check.refuse("X has ", X.cols(), " columns, but may have at most ", kMaxSources, ", or ",
                 kMaxColumns, " with options.components; reduce it with fit_pca first");
  }
  Moments own = X.rows() > 0 ? moments(X, threads) : Moments{};
  if (X.rows() > 0) refuse_fill_values(check, X, own);
  Moments all = combined(std::move(own), X.cols(), X.ranks());
  RowList rows = rows_outside_dropouts(X, threads);
  const Index kept = X.ranks().total(std::ssize(rows));
  const bool dropouts = kept < X.total_rows();
  if (dropouts && kept < 2 * ((components > 0 ? components : X.cols()) + 1)) {
    check.fail(Cause::degenerate_data, "X has a column stuck at one value, or faint, in all but ",
               kept, " of its ", X.total_rows(), " rows; remove the columns that drop out");
  }
  Whitening white = whitening(dropouts ? moments_of_rows(X, rows, threads) : all, components);
  if (white.rank == 0) check.refuse("every column of X is constant, so there are no sources");
  check.that(components <= white.rank, "options.components", components, "at most the rank of X, ",
             white.rank);
  if (components == 0) drop_rounding(X, rows, threads, white);
  const Index sources = white.forward.rows();
  if (X.total_rows() < 2 * (sources + 1)) {
    check.refuse("X has ", X.total_rows(), " samples, but ", sources, " sources need at least ",
                 2 * (sources + 1), "; give more samples or fewer options.components");
  }
  return {std::move(all), std::move(rows), std::move(white)};
}

}  // namespace unnorm::detail
