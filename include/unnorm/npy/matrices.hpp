// Plain matrices in NumPy's .npy and .npz files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "unnorm/npy/array.hpp"
#include "unnorm/npy/files.hpp"

namespace unnorm {
namespace detail {

template <class T>
concept StorableNumber =
    Real<T> || std::same_as<T, int> || std::same_as<T, Index> || std::same_as<T, bool>;

}  // namespace detail

/// A matrix or vector with the name that it gets in a .npz file.
struct NamedArray {
  /// Of float, double, int, Index or bool. A plain matrix is read in place, and must outlive it.
  template <class Derived>
  NamedArray(std::string its_name, const Eigen::DenseBase<Derived>& values)
      : name(std::move(its_name)) {
    using Plain = typename Derived::PlainObject;
    static_assert(detail::StorableNumber<typename Plain::Scalar>,
                  "unnorm saves matrices of float, double, int, Index or bool");
    if constexpr (std::same_as<Derived, Plain>) {
      array = detail::Array::of(values.derived());
    } else {
      const auto evaluated = std::make_shared<const Plain>(values);
      array = detail::Array::of(*evaluated);
      storage = evaluated;
    }
  }

  std::string name;                     ///< Without ".npy".
  detail::Array array;                  ///< The entries.
  std::shared_ptr<const void> storage;  ///< Keeps those of an expression.
};

/// Writes several arrays to one .npz file: `save({{"X", X}, {"y", y}}, "data.npz")`.
void save(const std::vector<NamedArray>& arrays, const Destination& to);

namespace detail {

void save_array(const NamedArray& named, const Destination& to);

/// Calls use(array) with the array of a .npy file, or with the named or only one of a .npz file.
/// It has at most two axes.
void with_array(const FileCheck& check, std::string_view bytes, const std::string& name,
                const std::function<void(const Array&)>& use);

/// That array as an Eigen matrix. One axis makes a column, unless the type is that of a row.
template <class Plain>
Plain parse_matrix(const FileCheck& check, std::string_view bytes, const std::string& name) {
  static_assert(StorableNumber<typename Plain::Scalar>,
                "unnorm loads matrices of float, double, int, Index or bool");
  Plain matrix;
  with_array(check, bytes, name, [&](const Array& array) {
    Index rows = array.shape.empty() ? 1 : array.shape[0];
    Index columns = array.shape.size() < 2 ? 1 : array.shape[1];
    const auto suits = [](Index size, Index fixed) {
      return fixed == Eigen::Dynamic || size == fixed;
    };
    const auto fits = [&] {
      return suits(rows, Plain::RowsAtCompileTime) && suits(columns, Plain::ColsAtCompileTime);
    };
    if (Plain::IsVectorAtCompileTime && !fits()) std::swap(rows, columns);
    if (!fits())
      check.fail(FileProblem::other_kind,
                 "holds a matrix of another shape than the type asked for");
    matrix.resize(rows, columns);
    array.copy_to(check, matrix.data(), !Plain::IsRowMajor);
  });
  return matrix;
}

}  // namespace detail

/// Writes a matrix or vector as a .npy file; if the path ends in .npz, as the array X of one.
template <class Derived>
void save(const Eigen::DenseBase<Derived>& values, const Destination& to) {
  detail::save_array({"X", values}, to);
}

/// Reads a matrix or vector from a .npy file, or from a .npz file, compressed or not. The name may
/// be left out if there is one array. Any type of number is converted, or refused if it does not
/// fit.
template <class Plain>
requires std::derived_from<Plain, Eigen::PlainObjectBase<Plain>> Plain
load(const Source& from, const std::string& name = {}) {
  return detail::parse_matrix<Plain>(from.check(), from.read(), name);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/npy/matrices_impl.hpp"
#endif
