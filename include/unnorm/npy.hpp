// Matrices in NumPy's files: save and load.
#pragma once

#include "unnorm/npy/matrices.hpp"
