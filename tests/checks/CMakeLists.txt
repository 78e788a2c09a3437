# Checks of the project as a whole.

add_test(NAME "Includes point downwards"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/include_order.sh" "${PROJECT_SOURCE_DIR}/include/unnorm")

add_subdirectory(../autodiff/misuse misuse)

add_custom_target(programs)
function(unnorm_add_run name target)
  add_dependencies(programs ${target})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/output/${target}")
  file(MAKE_DIRECTORY "${folder}")
  add_test(NAME "${name}" COMMAND ${target} ${ARGN} WORKING_DIRECTORY "${folder}")
  set_tests_properties("${name}" PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive LABELS programs)
endfunction()

# Each example runs.
if(UNNORM_BUILD_EXAMPLES)
  include("${PROJECT_SOURCE_DIR}/examples/quick_arguments.cmake")
  file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.cpp")
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    unnorm_add_run("Example ${name} runs" example_${name} ${quick_${name}})
  endforeach()
endif()
if(TARGET example_spread AND MPIEXEC_EXECUTABLE)
  add_dependencies(programs example_spread)
  unnorm_add_mpi_test("Example spread runs" 2 example_spread)
  set_tests_properties("Example spread runs" PROPERTIES LABELS programs)
endif()

# Each ```cpp block of the README is a whole program, which is built both ways. It gets no
# precompiled header, which would hide a missing include.
set(readme "${PROJECT_SOURCE_DIR}/README.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${readme}")
file(READ "${readme}" rest)
set(number 0)
while(rest MATCHES "\n```cpp\r?\n(.*)")
  set(rest "${CMAKE_MATCH_1}")
  string(FIND "${rest}" "```" length)
  string(SUBSTRING "${rest}" 0 ${length} code)
  math(EXPR number "${number} + 1")
  file(CONFIGURE OUTPUT readme_${number}.cpp CONTENT "@code@" @ONLY)
  foreach(library unnorm compiled)
    set(target readme_${number}_${library})
    add_executable(${target} "${CMAKE_CURRENT_BINARY_DIR}/readme_${number}.cpp")
    target_link_libraries(${target} PRIVATE unnorm_build unnorm::${library})
    unnorm_add_run("README program ${number} runs with unnorm::${library}" ${target})
  endforeach()
endwhile()
if(number EQUAL 0)
  message(FATAL_ERROR "README.md has no C++ program to check")
endif()

# So is the one that adds a loss to the engine.
file(READ "${PROJECT_SOURCE_DIR}/docs/architecture.md" page)
string(REGEX MATCH "\n```cpp\r?\n([^`]*)```" code "${page}")
file(CONFIGURE OUTPUT new_loss.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(new_loss "${CMAKE_CURRENT_BINARY_DIR}/new_loss.cpp")
target_link_libraries(new_loss PRIVATE unnorm_build unnorm::compiled)
unnorm_add_run("The architecture's program runs" new_loss)

# A user's project builds by each route, with the same Eigen as this build.
get_target_property(eigen_folders Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(GET eigen_folders 0 eigen_folder)
if(UNNORM_DOWNLOADED_EIGEN)
  set(same_eigen -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON
                 "-DUNNORM_EIGEN_URL=file://${UNNORM_DOWNLOADED_EIGEN}.tar.gz")
else()
  set(same_eigen "-DEigen3_DIR=${Eigen3_DIR}")
endif()
foreach(route add_subdirectory FetchContent find_package include_path Release)
  set(name "A project gets the library by ${route}")
  if(route STREQUAL "Release")
    set(name "A plain Release build chooses its instruction set at run time")
  endif()
  add_test(NAME "${name}" COMMAND "${PROJECT_SOURCE_DIR}/tests/consumer/consume.sh"
    ${route} "${PROJECT_SOURCE_DIR}" "${eigen_folder}" ${same_eigen})
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 4 COST 10 LABELS programs
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND}")
endforeach()
