#include "unnorm/noise/categorical_impl.hpp"
#include "unnorm/noise/gaussian_impl.hpp"

namespace unnorm {

template class CategoricalNoise<float>;
template class CategoricalNoise<double>;
template class GaussianNoise<float>;
template class GaussianNoise<double>;

}  // namespace unnorm
