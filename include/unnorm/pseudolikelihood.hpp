// Pseudo-likelihood, and a path of L1 penalties.
#pragma once

#include "unnorm/contrast/pseudolikelihood.hpp"
