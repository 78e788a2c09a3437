// Normalising flows: fit_flow.
#pragma once

#include "unnorm/flow/fit.hpp"
