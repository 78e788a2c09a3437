// Stops the build, before any other error, where the library would not compile or would give wrong
// results.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#error "unnorm: MSVC lacks the vector extensions that unnorm uses; compile with MinGW's g++"
#elif __cplusplus < 202002L
#error "unnorm: C++20 is needed; compile with -std=c++20, and g++ 11 or clang 14 or later"
#elif defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
// A log-density is −∞ outside its support, and this flag lets the compiler delete tests for that.
#error "unnorm: infinities are needed; add -fno-finite-math-only after -ffast-math or -Ofast"
#elif defined(EIGEN_DEFAULT_TO_ROW_MAJOR)
#error "unnorm: remove EIGEN_DEFAULT_TO_ROW_MAJOR; matrices declared Eigen::RowMajor are accepted"
#endif
