// Nearest neighbours and the maps that are made from them, which share their searches.
#include "unnorm/embedding/fit_impl.hpp"
#include "unnorm/neighbors/nearest_impl.hpp"

namespace unnorm {

template Neighbors nearest_neighbors(const DataView&, Index, const NeighborOptions&);
template Neighbors nearest_neighbors(const DataView&, const DataView&, Index,
                                     const NeighborOptions&);
template double suggest_eps(const DataView&, Index, double, int);

template Embedding fit_embedding(const DataView&, const EmbeddingOptions&);
template Embedding fit_embedding(const Neighbors&, const EmbeddingOptions&);
template Eigen::MatrixXd Embedding::transform(const DataView&) const;
template Eigen::MatrixXd Embedding::transform(const Neighbors&) const;

}  // namespace unnorm
