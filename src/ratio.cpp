#include "unnorm/ratio/fit_impl.hpp"
#include "unnorm/ratio/mutual_information_impl.hpp"

namespace unnorm {

template Eigen::VectorXd DensityRatioFit::log_ratio(const DataView&) const;
template DensityRatioFit fit_density_ratio(const DataView&, const DataView&,
                                           const DensityRatioOptions&);
template DensityRatioFit detail::fit_default_bridges(const Check&, TwoSamples, bool,
                                                     const DensityRatioOptions&);
template DensityRatioFit detail::fit_model_ratio(const AnyModel<float>&, const DataView&,
                                                 const DataView&, const DensityRatioOptions&);
template DensityRatioFit detail::fit_model_ratio(const AnyModel<double>&, const DataView&,
                                                 const DataView&, const DensityRatioOptions&);
template double mutual_information(const DataView&, const DataView&, const DensityRatioOptions&);

}  // namespace unnorm
