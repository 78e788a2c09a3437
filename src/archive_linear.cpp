// The saving of fits that need no other part of the library to be loaded.
#include "unnorm/archive/linear_fits.hpp"
#include "unnorm/archive/save_impl.hpp"

namespace unnorm::detail {

UNNORM_STORE(IcaFit<double>)
UNNORM_STORE(IcaFit<float>)
UNNORM_STORE(LogisticFit)
UNNORM_STORE(Pca<double>)
UNNORM_STORE(Pca<float>)
UNNORM_STORE(PcaAccumulator)
UNNORM_STORE(Sphering)

}  // namespace unnorm::detail
