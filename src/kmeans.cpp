#include "unnorm/cluster/fit_kmeans_impl.hpp"

namespace unnorm {

template struct KMeansFit<float>;
template struct KMeansFit<double>;
template Eigen::VectorXi KMeansFit<float>::nearest<float>(const DataView&, int) const;
template Eigen::VectorXi KMeansFit<float>::nearest<double>(const DataView&, int) const;
template Eigen::VectorXi KMeansFit<double>::nearest<double>(const DataView&, int) const;
template KMeansFit<float> detail::fit_kmeans(const DataView&, Index, const KMeansOptions&);
template KMeansFit<double> detail::fit_kmeans(const DataView&, Index, const KMeansOptions&);

}  // namespace unnorm
