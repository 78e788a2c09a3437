// Neural densities, for unnorm::compiled.
#include "unnorm/neural/fit_impl.hpp"

namespace unnorm {

template struct NeuralDensity<float>;
template NeuralDensity<float> fit_neural_density(const RowSource&, const NeuralOptions&);

template struct NeuralDensity<double>;
template NeuralDensity<double> fit_neural_density(const RowSource&, const NeuralOptions&);

}  // namespace unnorm
