// Nonlinear ICA, for unnorm::compiled.
#include "unnorm/nonlinear_ica/fit_impl.hpp"

namespace unnorm {

template struct NonlinearIcaFit<float>;
template struct NonlinearIcaFit<double>;
template NonlinearIcaFit<double> detail::fit_nonlinear_ica(const DataView&, const DataView*, Index,
                                                           const NonlinearIcaOptions&);

}  // namespace unnorm
