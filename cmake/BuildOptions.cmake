# Flags for this project's own programs, and for the library that they link. No other project gets
# them, unless it asks for the tests, examples or benchmarks.

option(UNNORM_NATIVE "Compile for this processor (-march=native)" OFF)
option(UNNORM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The library with warnings and sanitizers, for any processor.
add_library(unnorm_portable INTERFACE)
target_link_libraries(unnorm_portable INTERFACE unnorm::unnorm)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(unnorm_portable INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${UNNORM_WERROR}>:-Werror>)
endif()
if(UNNORM_SANITIZE)
  # The checks left out cost most, and guard accesses that the address sanitizer watches too.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
                 -fno-sanitize=null,object-size,pointer-overflow,nonnull-attribute,vptr)
  target_compile_options(unnorm_portable INTERFACE ${sanitizers})
  target_link_options(unnorm_portable INTERFACE ${sanitizers})
endif()

# The same with -march=native if asked. Objects that share an Eigen matrix must agree on it.
add_library(unnorm_build INTERFACE)
target_link_libraries(unnorm_build INTERFACE unnorm_portable)
if(UNNORM_NATIVE)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native UNNORM_HAS_MARCH_NATIVE)
  if(UNNORM_HAS_MARCH_NATIVE)
    target_compile_options(unnorm_build INTERFACE -march=native)
    target_compile_options(unnorm_compiled PRIVATE -march=native)
  endif()
  # g++ 12 warns falsely inside its AVX-512 intrinsics (GCC bug 105593), and forgets the pragmas
  # that silence this when they come from a precompiled header. It also warns of the wide loads in
  # Eigen's loops where a short vector never enters them.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(unnorm_build INTERFACE
      -Wno-uninitialized -Wno-maybe-uninitialized -Wno-array-bounds)
  endif()
endif()

target_link_libraries(unnorm_compiled PRIVATE unnorm_build)
