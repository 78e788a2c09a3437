#include "unnorm/filters/sphering_impl.hpp"

namespace unnorm {

template Sphering fit_sphering(const DataView&, Index, int);
template Matrix<float> Sphering::transform(const DataView&) const;
template Matrix<double> Sphering::transform(const DataView&) const;

}  // namespace unnorm
