// fit_nce and its noise in double, from the headers, for the ica example. The library's sources
// that define them also hold float, mini-batches and inference, which would double the time of
// `make example`.
#include "unnorm/nce/fit.hpp"

#include "unnorm/noise/gaussian.hpp"

template class unnorm::GaussianNoise<double>;
template auto unnorm::AnyNoise<double>::hold(GaussianNoise<double>)
    -> std::shared_ptr<const Interface>;

namespace unnorm::detail {

template NceFit<AnyModel<double>> fit_nce(const AnyModel<double>&, const DataView&,
                                          const NoiseSource<double>&, const NceOptions&);

}  // namespace unnorm::detail
