#include "unnorm/noise.hpp"
#include "unnorm/noise/categorical_impl.hpp"
#include "unnorm/noise/gaussian_impl.hpp"

namespace unnorm {

template class CategoricalNoise<float>;
template class CategoricalNoise<double>;
template class GaussianNoise<float>;
template class GaussianNoise<double>;

UNNORM_HOLD(, AnyNoise, BinaryNoise)
UNNORM_HOLD(, AnyNoise, CategoricalNoise)
UNNORM_HOLD(, AnyNoise, ExponentialNoise)
UNNORM_HOLD(, AnyNoise, GaussianNoise)
UNNORM_HOLD(, AnyNoise, GaussianMixtureNoise)
UNNORM_HOLD(, AnyNoise, PermutationNoise)
UNNORM_HOLD(, AnyNoise, SphereNoise)
UNNORM_HOLD(, AnyNoise, UniformNoise)

}  // namespace unnorm
