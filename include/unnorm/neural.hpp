// Neural densities: fit_neural_density, and the NeuralEnergy and Perceptron models under it.
#pragma once

#include "unnorm/neural/fit.hpp"
#include "unnorm/noise.hpp"
