// Fits and matrices in NumPy's files: save and load.
#pragma once

#include "unnorm/archive/save.hpp"
#include "unnorm/npy.hpp"
