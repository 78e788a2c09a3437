// The rows that a map keeps.
#pragma once

#include <memory>
#include <vector>

#include "unnorm/neighbors/choose_search.hpp"

namespace unnorm::detail {

/// What `transform` needs of the fitted rows.
struct EmbeddedRows {
  Index columns = 0;
  Metric metric = Metric::euclidean;
  Index neighbors = 0;
  std::shared_ptr<const NeighborSearch> search;  ///< Of the distinct rows.
  std::vector<Index> firsts;                     ///< The fitted row that each of those is.
};

}  // namespace unnorm::detail
