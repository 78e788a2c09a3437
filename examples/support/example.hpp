#pragma once

// All that an example needs besides the library.

#include "support/command_line.hpp"
#include "support/csv.hpp"
#include "support/figure.hpp"
#include "support/figure/colors.hpp"
#include "support/fit_files.hpp"
#include "support/outputs.hpp"
#include "support/pgm.hpp"
#include "support/progress_line.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
