# A user's project. consume.sh copies it out of the checkout and builds it by each route.
cmake_minimum_required(VERSION 3.21...3.31)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "Release")
  add_subdirectory(unnorm)
  add_executable(dispatch dispatch.cpp)
  add_library(shared SHARED main.cpp)
  target_link_libraries(dispatch PRIVATE unnorm::compiled)
  target_link_libraries(shared PRIVATE unnorm::compiled)
  return()
elseif(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory(unnorm)
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(unnorm GIT_REPOSITORY "file://${PROJECT_SOURCE_DIR}/unnorm" GIT_TAG main)
  FetchContent_MakeAvailable(unnorm)
else()
  find_package(unnorm 0.1 REQUIRED)
endif()

add_executable(header_only main.cpp)
target_link_libraries(header_only PRIVATE unnorm::unnorm)

add_executable(compiled EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(compiled PRIVATE unnorm::compiled)

add_library(shared SHARED EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(shared PRIVATE unnorm::compiled)

# Each of these has a flag that the library lacks, and must fail to link.
foreach(flag IN LISTS MISMATCHES)
  string(MAKE_C_IDENTIFIER "mismatch${flag}" name)
  add_library(${name} SHARED EXCLUDE_FROM_ALL mismatch.cpp)
  target_link_libraries(${name} PRIVATE unnorm::compiled)
  set_target_properties(${name} PROPERTIES COMPILE_FLAGS ${flag})
endforeach()

# Our tests and examples would be subdirectories, and our flags compile options.
if(DEFINED unnorm_SOURCE_DIR)
  get_directory_property(extras DIRECTORY "${unnorm_SOURCE_DIR}" SUBDIRECTORIES)
endif()
get_target_property(flags unnorm::unnorm INTERFACE_COMPILE_OPTIONS)
if(extras OR flags OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "unnorm brought more than the library: ${extras} ${flags} ${CMAKE_BUILD_TYPE}")
endif()
