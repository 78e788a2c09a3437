// The noise distributions, and sampling from them.
#pragma once

#include "unnorm/noise/binary.hpp"
#include "unnorm/noise/categorical.hpp"
#include "unnorm/noise/exponential.hpp"
#include "unnorm/noise/gaussian.hpp"
#include "unnorm/noise/gaussian_mixture.hpp"
#include "unnorm/noise/permutation.hpp"
#include "unnorm/noise/sphere.hpp"
#include "unnorm/noise/uniform.hpp"
