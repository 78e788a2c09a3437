// A file that uses nothing of the library is checked too.
#include <unnorm/core/types.hpp>
