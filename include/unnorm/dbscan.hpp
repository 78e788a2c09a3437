// Density-based clustering: fit_dbscan.
#pragma once

#include "unnorm/cluster/fit_dbscan.hpp"
#include "unnorm/neighbors/nearest.hpp"
