// Neighbour embedding: the result and the entry points.
#pragma once

#include <iosfwd>
#include <memory>

#include "unnorm/embedding/options.hpp"
#include "unnorm/neighbors/nearest.hpp"

namespace unnorm {
namespace detail {
struct EmbeddedRows;
}  // namespace detail

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const EmbeddingSummary& summary);

/// A map of some rows, in which neighbours lie near each other.
struct Embedding {
  Eigen::MatrixXd points{};    ///< The place of each row. Equal rows have the same.
  EmbeddingSummary summary{};  ///< How the fit went.
  int threads = 0;             ///< For `transform`.
  /// A copy of the data, arranged for finding neighbours; none after a fit to a graph.
  std::shared_ptr<const detail::EmbeddedRows> rows{};

  /// The places of new rows, each on its own, among their neighbours. A fitted row gets its own.
  UNNORM_LAZY Eigen::MatrixXd transform(const DataView& X) const;
  /// The same from the `indices` of their neighbours among the fitted rows.
  UNNORM_LAZY Eigen::MatrixXd transform(const Neighbors& neighbors) const;
};

/// Maps the rows of X into a few dimensions, by telling each row's neighbours from all other rows.
UNNORM_LAZY Embedding fit_embedding(const DataView& X, const EmbeddingOptions& options = {});

/// The same from the `indices` of each row's neighbours, in which −1 stands for none.
UNNORM_LAZY Embedding fit_embedding(const Neighbors& graph, const EmbeddingOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/embedding/fit_impl.hpp"
#endif
