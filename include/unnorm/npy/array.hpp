// One array in NumPy's .npy format: a header that gives its type and shape, and then its entries.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "unnorm/core/types.hpp"
#include "unnorm/npy/file_error.hpp"

namespace unnorm::detail {

/// The type of an array's entries.
struct Dtype {
  char kind = 'f';  ///< b for bool, i or u for integers with or without a sign, and f for reals.
  Index size = 8;   ///< In bytes.
  bool is_big_endian = false;

  bool operator==(const Dtype&) const = default;
};

/// That of a C++ type. Text is stored as bytes without a sign.
template <class T>
inline constexpr Dtype kDtype{std::same_as<T, bool>                            ? 'b'
                              : std::is_floating_point_v<T>                    ? 'f'
                              : std::is_unsigned_v<T> || std::same_as<T, char> ? 'u'
                                                                               : 'i',
                              sizeof(T)};

/// An array that refers to its entries.
struct Array {
  Dtype type{};
  std::vector<Index> shape{};
  bool by_column = false;  ///< NumPy's fortran_order.
  std::string_view bytes{};

  /// Of so many contiguous entries.
  template <class T>
  static Array of(const T* entries, std::vector<Index> shape, bool by_column = false) {
    std::size_t size = sizeof(T);
    for (const Index extent : shape) size *= extent;
    return {kDtype<T>, std::move(shape), by_column, {reinterpret_cast<const char*>(entries), size}};
  }

  /// Of an Eigen matrix or array, with one axis if its type is a vector's.
  template <class Derived>
  static Array of(const Eigen::PlainObjectBase<Derived>& values) {
    if (Derived::IsVectorAtCompileTime) return of(values.data(), {values.size()});
    return of(values.data(), {values.rows(), values.cols()}, !Derived::IsRowMajor);
  }

  /// Reads the contents of a .npy file, to which the result refers.
  static Array parse(const FileCheck& check, std::string_view npy);
  /// What comes before the entries in a .npy file.
  std::string header() const;

  Index size() const { return std::ssize(bytes) / type.size; }

  /// Copies an array of up to two axes to `out`, by column or by row. T is float, double, an
  /// integer of 32 or 64 bits, char or bool. An entry that T cannot hold is refused.
  template <class T>
  void copy_to(const FileCheck& check, T* out, bool out_by_column) const;
};

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/npy/array_impl.hpp"
#endif
