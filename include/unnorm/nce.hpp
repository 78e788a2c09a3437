// Noise-contrastive estimation: fit_nce, infer, NceObjective, and the noise to use with them.
#pragma once

#include "unnorm/nce/fit.hpp"
#include "unnorm/nce/infer.hpp"
#include "unnorm/nce/objective.hpp"
#include "unnorm/noise.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/sample.hpp"
