set(UNNORM_DATA_DIR "" CACHE PATH "Reference data; tests that need it are skipped without it")
option(UNNORM_UNITY "Compile the tests as a few large files, which is far faster in all" ON)
option(UNNORM_PROJECT_CHECKS "Also test the examples, the README and the packaging" ON)

unnorm_find_catch2()
find_package(Threads REQUIRED)

add_library(test_support OBJECT support/main.cpp support/reference_data.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC unnorm_build Catch2::Catch2)
set_source_files_properties(support/reference_data.cpp PROPERTIES
  COMPILE_DEFINITIONS "UNNORM_DATA_DIR=\"${UNNORM_DATA_DIR}\"")
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # This is all of Catch2 2, which takes three times as long to compile when optimised.
  set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

# Most of the compile time goes into Eigen templates, which a unity file instantiates only once.
# Each folder is one such file, unless a pattern here joins folders. The groups are small
# enough for a compiler job to stay under 2 GB.
set(groups "core|linalg|stats|optimize|examples" "pca|cluster|regression|words|neighbors|embedding"
           "autodiff|model" "noise|mixture|anomaly|ratio" "contrast|engine|neural" "ica|filters"
           "nn|flow|autoencoder|nonlinear_ica|archive|npy" "mcmc|ranks")
if(UNNORM_SANITIZE) # That build is for CI, where time is shorter than memory.
  set(groups "[a-z]" "autodiff|model|nce|contrast|engine|neural|mcmc|ica|filters|noise")
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]*" name "${source}")
  foreach(group IN LISTS groups)
    if(source MATCHES "^(${group})")
      string(MAKE_C_IDENTIFIER "${group}" name)
    endif()
  endforeach()
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${name})
endforeach()
add_executable(unnorm_tests ${sources})
target_link_libraries(unnorm_tests PRIVATE test_support example_support unnorm::compiled Threads::Threads)
target_compile_definitions(unnorm_tests PRIVATE "UNNORM_TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
target_precompile_headers(unnorm_tests PRIVATE ../cmake/precompiled.hpp support/catch.hpp
                          <unnorm/unnorm.hpp>)
set_target_properties(unnorm_tests PROPERTIES UNITY_BUILD ${UNNORM_UNITY} UNITY_BUILD_MODE GROUP)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # -O2 would cost more in compiling than it saves in running.
  target_compile_options(unnorm_tests PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

if(UNNORM_SANITIZE)
  set(selection TEST_SPEC "~[slow]")
endif()

# Tests run side by side, so a thread that spins while it waits would starve the others.
catch_discover_tests(unnorm_tests ${selection} PROPERTIES
  SKIP_RETURN_CODE 4 FAIL_REGULAR_EXPRESSION "No test cases matched"
  ENVIRONMENT OMP_WAIT_POLICY=passive)

add_subdirectory(ranks/mpi)

if(UNNORM_PROJECT_CHECKS)
  add_subdirectory(checks)
endif()
