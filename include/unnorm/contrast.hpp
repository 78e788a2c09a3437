// The relatives of NCE: conditional NCE, ranking NCE, and all three losses in mini-batches.
#pragma once

#include "unnorm/contrast/fit.hpp"
#include "unnorm/contrast/windows.hpp"
#include "unnorm/model/softmax.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/nce/train.hpp"
