// A map from start to finish: the distinct rows, their neighbours, first places and the layout.
#pragma once

#include <ostream>

#include "unnorm/embedding/distinct_rows.hpp"
#include "unnorm/embedding/embedded_rows.hpp"
#include "unnorm/embedding/fit.hpp"
#include "unnorm/embedding/layout.hpp"
#include "unnorm/neighbors/choose_search.hpp"

namespace unnorm {
namespace detail {

inline void check_embedding(const Check& check, Index rows, const EmbeddingOptions& options) {
  check.that(rows <= 1'000'000'000, "the number of rows", rows, "at most 1e9");
  check.between("options.dimension", options.dimension, 1, kMaxMapDimension);
  check.between("options.neighbors", options.neighbors, 1, 1000);
  check.that(options.exaggeration >= 0.25 && options.exaggeration <= 100, "options.exaggeration",
             options.exaggeration, "between 0.25 and 100");
  check.that(options.iterations >= 0, "options.iterations", options.iterations, "at least 0");
  check.threads(options.threads);
}

/// The map of a table of neighbours. x, which may be null, has the rows themselves.
UNNORM_LAZY Embedding embed(NeighborTable table, const DataView* x,
                            const EmbeddingOptions& options) {
  Embedding fit{Eigen::MatrixXd::Zero(1, options.dimension), {}, options.threads};
  if (table.rows() == 1) return fit;
  const SerialEigen serial;
  fit.points = lay_out(std::move(table), x, options, fit.summary).template cast<double>();
  return fit;
}

/// Where a new row's attraction to these fitted rows, the nearest first, is least. A mean of their
/// places could fall between two clusters, so it climbs from the best of those to a mode.
UNNORM_LAZY Eigen::VectorXd place_among(const Eigen::MatrixXd& points,
                                        const std::vector<Index>& rows) {
  constexpr Index kStarts = 16;
  const Index k = std::ssize(rows);
  Eigen::MatrixXd around(points.cols(), k);
  for (Index j = 0; j < k; ++j) around.col(j) = points.row(rows[j]);
  const auto weight = [](Index rank) { return 1 / static_cast<double>(rank + 3); };
  std::pair<double, Index> best{kInfinity<>, 0};
  for (Index start = 0; start < std::min(k, kStarts); ++start) {
    double loss = 0;
    for (Index j = 0; j < k; ++j)
      loss += weight(j) * std::log(1 + (around.col(j) - around.col(start)).squaredNorm());
    best = std::min(best, {loss, start});
  }
  Eigen::VectorXd place = around.col(best.second);
  Eigen::VectorXd sum(place.size());
  for (int step = 0; step < 8; ++step) {
    double total = 0;
    sum.setZero();
    for (Index j = 0; j < k; ++j) {
      const double pull = weight(j) / (1 + (around.col(j) - place).squaredNorm());
      sum += pull * around.col(j);
      total += pull;
    }
    place = sum / total;
  }
  return place;
}

/// Refuses an entry that is neither −1 nor one of so many rows.
UNNORM_LAZY void check_indices(const Check& check, const Eigen::MatrixXi& indices, Index rows) {
  for (Index i = 0; i < indices.size(); ++i) {
    if (indices(i) >= -1 && indices(i) < rows) continue;
    check.refuse("indices is ", indices(i), " at row ", i % indices.rows(), ", column ",
                 i / indices.rows(), ", but must be -1 or a row from 0 to ", rows - 1);
  }
}

}  // namespace detail

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const EmbeddingSummary& summary) {
  return stream << "status           "
                << (summary.status == Status::cancelled ? "cancelled" : "all steps taken")
                << "\niterations       " << summary.iterations << "\nneighbours kept  "
                << summary.neighbors_kept << "\ngraph recall     " << summary.graph_recall << '\n';
}

template <class>
Embedding fit_embedding(const DataView& X, const EmbeddingOptions& options) {
  using namespace detail;
  const Check check("fit_embedding");
  check_embedding(check, X.rows(), options);
  check.data("X", X, options.threads);
  const MetricRows all(check, "X", X, options.metric);
  DistinctRows distinct(*all, options.threads);
  const Index count = std::ssize(distinct.firsts);
  return (*all).visit([&]<class Scalar>(Strided<const Scalar>) {
    const Matrix<Scalar> copy =
        count < X.rows() ? (*all).gather<Scalar>(distinct.firsts) : Matrix<Scalar>();
    const DataView x = count < X.rows() ? DataView(copy) : *all;
    // If most rows were each other's neighbours, the graph would have no shape.
    const Index k = std::min(options.neighbors, std::max<Index>(count / 3, 1));
    const auto search =
        choose_search(x, nullptr, k, {.seed = options.seed, .threads = options.threads});
    NeighborTable table = NeighborTable::Constant(count, k, -1);
    if (count > 1) {
      search->find(k, options.threads, [&](Index i, std::span<const Found> found) {
        for (Index j = 0; j < k; ++j) table(i, j) = found[j].second;
      });
    }
    Embedding fit = embed(std::move(table), &x, options);
    if (!search->is_exact()) {
      fit.summary.graph_recall =
          RecallSample(*search, x, true, k, Random(options.seed, "recall"), options.threads)
              .recall(*search, options.threads);
    }
    Eigen::MatrixXd points(X.rows(), options.dimension);
    for (Index i = 0; i < X.rows(); ++i) points.row(i) = fit.points.row(distinct.of_row[i]);
    fit.points = std::move(points);
    fit.rows = std::make_shared<const EmbeddedRows>(
        EmbeddedRows{X.cols(), options.metric, k, search, std::move(distinct.firsts)});
    return fit;
  });
}

template <class>
Embedding fit_embedding(const Neighbors& graph, const EmbeddingOptions& options) {
  const detail::Check check("fit_embedding");
  detail::check_embedding(check, graph.indices.rows(), options);
  if (graph.indices.size() == 0) check.refuse("the graph's indices are empty");
  detail::check_indices(check, graph.indices, graph.indices.rows());
  detail::NeighborTable table = graph.indices;
  for (Index i = 0; i < table.rows(); ++i) {
    const std::span list(&table(i, 0), table.cols());
    std::ranges::sort(list);
    for (int before = -1; int& other : list) {
      if (std::exchange(before, other) == other || other == i) other = -1;
    }
  }
  Embedding fit = detail::embed(std::move(table), nullptr, options);
  fit.summary.graph_recall = graph.recall;
  return fit;
}

template <class>
Eigen::MatrixXd Embedding::transform(const DataView& X) const {
  const detail::Check check("Embedding::transform");
  if (!rows) check.refuse("the map was fitted to a graph, so pass the new rows' Neighbors");
  check.data_with_columns("X", X, rows->columns, threads);
  check.that(points.rows() > rows->firsts.back(), "the number of points", points.rows(),
             "that of the fitted rows");
  Eigen::MatrixXd places(X.rows(), points.cols());
  if (X.rows() == 0) return places;
  const detail::MetricRows queries(check, "X", X, rows->metric);
  rows->search->find(
      *queries, rows->neighbors, false, threads,
      [&](Index i, std::span<const detail::Found> found) {
        detail::check_reached(check, "X", i, found);
        std::vector<Index> nearest;
        for (const auto& [square, row] : found.first(found[0].first == 0 ? 1 : found.size()))
          nearest.push_back(rows->firsts[row]);
        places.row(i) = nearest.size() == 1 ? Eigen::VectorXd(points.row(nearest[0]))
                                            : detail::place_among(points, nearest);
      });
  return places;
}

template <class>
Eigen::MatrixXd Embedding::transform(const Neighbors& neighbors) const {
  const detail::Check check("Embedding::transform");
  check.threads(threads);
  detail::check_indices(check, neighbors.indices, points.rows());
  Eigen::MatrixXd places(neighbors.indices.rows(), points.cols());
  detail::parallel_for(places.rows(), threads, [&](Index i, int) {
    std::vector<Index> nearest;
    for (const int row : neighbors.indices.row(i)) {
      if (row >= 0) nearest.push_back(row);
    }
    if (nearest.empty()) check.refuse("row ", i, " has no neighbour");
    places.row(i) = detail::place_among(points, nearest);
  });
  return places;
}

}  // namespace unnorm
