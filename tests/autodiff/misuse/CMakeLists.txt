# Each mistake in a formula gives one short compile error that says what to write.

get_target_property(eigen_folders Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(GET eigen_folders 0 eigen_folder)

function(unnorm_expect_advice advice)
  foreach(mistake IN LISTS ARGN)
    add_test(NAME "The mistake ${mistake} gets advice"
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect_advice.sh" "${advice}"
              "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DUNNORM_COMPILED -D${mistake}
              -I "${PROJECT_SOURCE_DIR}/include" -isystem "${eigen_folder}"
              "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp")
    set_tests_properties("The mistake ${mistake} gets advice" PROPERTIES LABELS programs)
  endforeach()
endfunction()

unnorm_expect_advice("Write where(condition, a, b)" PLAIN_IF TERNARY STD_MAX)
unnorm_expect_advice("Write cos(x[0]), not std::cos(x[0])" STD_COS STD_POW)
unnorm_expect_advice("auto or unnorm::Var, not double" DOUBLE_SUM)
unnorm_expect_advice("(const auto& theta, const auto& x)" PLAIN_ARGUMENTS ONE_ARGUMENT)
unnorm_expect_advice("must return one number" RETURNS_VECTOR)
unnorm_expect_advice("return std::array" SCALAR_FEATURE)
