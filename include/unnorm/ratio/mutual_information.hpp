// The mutual information of two sets of variables.
#pragma once

#include "unnorm/ratio/fit.hpp"

namespace unnorm {

/// The mutual information in nats between the variables of X and those of Y, whose rows belong
/// together. Columns may be continuous, or labels and codes in any order. Throws FitError if a
/// continuous column is a function of the other side, since the information is then infinite.
UNNORM_LAZY double mutual_information(const DataView& X, const DataView& Y,
                                      const DensityRatioOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/ratio/mutual_information_impl.hpp"
#endif
