#include "unnorm/cluster/fit_kmeans_impl.hpp"

namespace unnorm {

template struct KMeansFit<float>;
template struct KMeansFit<double>;
template KMeansFit<float> detail::fit_kmeans(const DataView&, Index, const KMeansOptions&);
template KMeansFit<double> detail::fit_kmeans(const DataView&, Index, const KMeansOptions&);

}  // namespace unnorm
