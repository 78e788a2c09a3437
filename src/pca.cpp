#include "unnorm/pca/fit_pca_impl.hpp"
#include "unnorm/pca/transform_impl.hpp"

namespace unnorm {

template struct Pca<float>;
template struct Pca<double>;
template Pca<float> detail::fit_pca(const DataView&, const PcaOptions&);
template Pca<double> detail::fit_pca(const DataView&, const PcaOptions&);
template void PcaAccumulator::add(const DataView&, int);
template void PcaAccumulator::merge(const PcaAccumulator&);
template Eigen::MatrixXd PcaAccumulator::covariance() const;
template Pca<float> PcaAccumulator::fit(const PcaOptions&) const;
template Pca<double> PcaAccumulator::fit(const PcaOptions&) const;

}  // namespace unnorm
