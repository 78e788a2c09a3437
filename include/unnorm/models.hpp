// The built-in models, models from a feature function, and the gradient checker.
#pragma once

#include "unnorm/model/feature_model.hpp"
#include "unnorm/model/gaussian.hpp"
#include "unnorm/model/gradient_check.hpp"
#include "unnorm/model/ising.hpp"
#include "unnorm/model/mixture.hpp"
#include "unnorm/model/potts.hpp"
