cmake_minimum_required(VERSION 3.21...3.31)
project(unnorm VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Noise-contrastive estimation of unnormalised models")

option(UNNORM_OPENMP "Use OpenMP if the compiler has it" ON)
option(UNNORM_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(UNNORM_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(UNNORM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(UNNORM_BUILD_BENCHMARKS "Build the benchmarks" OFF)

include(cmake/Dependencies.cmake)
unnorm_find_eigen()

add_library(unnorm INTERFACE)
add_library(unnorm::unnorm ALIAS unnorm)
target_include_directories(unnorm INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(unnorm INTERFACE cxx_std_20)

# For the build tree only: the installed package looks for both again, on its user's machine.
target_link_libraries(unnorm INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)
if(UNNORM_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(unnorm INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  endif()
endif()

include(cmake/Compiled.cmake)
unnorm_add_compiled("${PROJECT_SOURCE_DIR}/src")

if(UNNORM_INSTALL)
  include(cmake/Install.cmake)
endif()
if(UNNORM_BUILD_EXAMPLES OR UNNORM_BUILD_TESTS OR UNNORM_BUILD_BENCHMARKS)
  include(cmake/BuildOptions.cmake)
  add_subdirectory(examples)
endif()
if(UNNORM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(UNNORM_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
