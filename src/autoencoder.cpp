// Autoencoders, for unnorm::compiled.
#include "unnorm/autoencoder/fit_impl.hpp"
#include "unnorm/autoencoder/transform_impl.hpp"

namespace unnorm {

template struct AutoencoderFit<float>;
template struct AutoencoderFit<double>;
template struct VaeFit<float>;
template struct VaeFit<double>;
template AutoencoderFit<double> detail::fit_autoencoder(const DataView&, Index,
                                                        const AutoencoderOptions&);
template AutoencoderFit<double> detail::fit_vae(const DataView&, Index, const VaeOptions&);

}  // namespace unnorm
