// Draws from any model, and its ln Z.
#pragma once

#include "unnorm/mcmc/sample.hpp"
