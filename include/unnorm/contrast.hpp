// The relatives of NCE: conditional NCE, ranking NCE, and all three losses in mini-batches.
#pragma once

#include "unnorm/contrast/fit_conditional_nce.hpp"
#include "unnorm/contrast/fit_ranking_nce.hpp"
#include "unnorm/contrast/train_nce.hpp"
#include "unnorm/contrast/train_paired.hpp"
#include "unnorm/model/softmax.hpp"
#include "unnorm/noise.hpp"
