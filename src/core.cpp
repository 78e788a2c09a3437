#include "unnorm/core/build_flags.hpp"

namespace unnorm::flags {

template <class Settings>
bool link_unnorm_compiled_built_with_the_same_flags() noexcept {
  return true;
}
template bool link_unnorm_compiled_built_with_the_same_flags<OfThisFile>() noexcept;

}  // namespace unnorm::flags
