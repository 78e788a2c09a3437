// Principal component analysis: fit_pca, its result Pca, and PcaAccumulator for data in batches.
#pragma once

#include "unnorm/pca/fit_pca.hpp"
