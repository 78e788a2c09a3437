# File reading and plotting, shared by the examples, their tests and the benchmarks.
file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(example_support STATIC ${support_sources})
target_include_directories(example_support PUBLIC .)
target_link_libraries(example_support PUBLIC unnorm_build)
target_compile_definitions(example_support PUBLIC UNNORM_COMPILED)
target_precompile_headers(example_support PRIVATE ../cmake/precompiled.hpp)
set_target_properties(example_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(NOT UNNORM_BUILD_EXAMPLES)
  return()
endif()

# `make example` builds the ica example, and only the sources of the library that it runs.
set(library_for_ica core optimize nce_summary ica npy archive_linear)
list(TRANSFORM library_for_ica PREPEND unnorm_baseline_)
add_library(example_fit_nce OBJECT parts/fit_nce.cpp)
target_link_libraries(example_fit_nce PRIVATE unnorm_build)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # This part runs for a fraction of a second, so -O2 would cost more than it saves.
  target_compile_options(example_fit_nce PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
list(APPEND library_for_ica example_fit_nce)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} PROPERTIES
  COMPILE_DEFINITIONS "EXAMPLE_DATA_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}/data\"")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} "${source}")
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(name STREQUAL "ica")
    target_link_libraries(example_${name} PRIVATE example_support ${library_for_ica})
  else()
    target_link_libraries(example_${name} PRIVATE example_support unnorm::compiled)
  endif()
  target_precompile_headers(example_${name} REUSE_FROM example_support)
endforeach()

if(MPI_CXX_FOUND)
  add_executable(example_spread mpi/spread.cpp)
  set_target_properties(example_spread PROPERTIES OUTPUT_NAME spread)
  target_link_libraries(example_spread PRIVATE unnorm_build unnorm::compiled MPI::MPI_CXX)
endif()
