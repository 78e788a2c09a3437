// Nonlinear ICA by time-contrastive learning: fit_nonlinear_ica.
#pragma once

#include "unnorm/nonlinear_ica/fit.hpp"
