#include "unnorm/ratio/mutual_information_impl.hpp"

template double unnorm::mutual_information(const DataView&, const DataView&,
                                           const DensityRatioOptions&);
