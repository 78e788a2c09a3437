// The ratio of two densities from a sample of each, and mutual information.
#pragma once

#include "unnorm/model/perceptron.hpp"
#include "unnorm/ratio/fit.hpp"
#include "unnorm/ratio/mutual_information.hpp"
