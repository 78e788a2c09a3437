// Maps of data by neighbour embedding: fit_embedding.
#pragma once

#include "unnorm/embedding/fit.hpp"
