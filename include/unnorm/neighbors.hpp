// Nearest neighbours: nearest_neighbors and suggest_eps.
#pragma once

#include "unnorm/neighbors/nearest.hpp"
