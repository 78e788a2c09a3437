// The summary that plain NCE and ICA share, for unnorm::compiled.
#include "unnorm/nce/summary_impl.hpp"
