#pragma once

// The C++ side of exchange.py. Matrices go both ways as .npy files.

#include <cstdio>
#include <string>

#include "unnorm/npy.hpp"

namespace bench {

/// Reads a matrix that Python's `write_matrix` saved.
template <class Scalar = double>
Eigen::MatrixX<Scalar> read_matrix(const std::string& path) {
  return unnorm::load<Eigen::MatrixX<Scalar>>(path);
}

/// Saves a matrix, or a vector as a column, for Python's `read_matrix`.
template <class Derived>
void write_matrix(const std::string& path, const Eigen::MatrixBase<Derived>& values) {
  unnorm::save(Eigen::MatrixX<typename Derived::Scalar>(values), path);
}

/// Adds an entry to the dictionary that Python's `run` returns.
inline void report(const std::string& name, double value) {
  std::printf("%s %.17g\n", name.c_str(), value);
}

}  // namespace bench
