// Gaussian mixtures: fit_gaussian_mixture, for clustering, densities and noise.
#pragma once

#include "unnorm/mixture/fit.hpp"
