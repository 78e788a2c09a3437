// Reads the caller's matrix a block at a time, whatever its type and layout.
#pragma once

#include <memory>
#include <span>
#include <type_traits>

#include "unnorm/core/parallel.hpp"
#include "unnorm/core/products.hpp"
#include "unnorm/core/ranks.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// A read-only view of any dense Eigen expression of float or double, with a sample in each row.
/// Matrices, maps and blocks are read in place, and must outlive the view. Other expressions are
/// evaluated once.
class DataView {
 public:
  /// Implicit, so that a function taking a DataView takes any such expression.
  template <class Derived>
  DataView(const Eigen::DenseBase<Derived>& data) : rows_(data.rows()), columns_(data.cols()) {
    using Scalar = std::remove_const_t<typename Derived::Scalar>;
    static_assert(Real<Scalar>, "unnorm takes float or double: write X.cast<double>()");
    if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
      point_at(data.derived().data(), data.derived().rowStride(), data.derived().colStride());
    } else {
      const detail::SerialEigen serial;
      const auto evaluated = std::make_shared<Matrix<Scalar>>(data.derived());
      point_at(evaluated->data(), 1, rows_);
      storage_ = evaluated;
    }
  }

  /// The number of samples.
  Index rows() const { return rows_; }
  /// The number of variables.
  Index cols() const { return columns_; }
  /// The number of blocks that hold the samples.
  Index blocks() const { return detail::block_count(rows_); }
  /// Where the rows lie among those of all ranks, if the library has spread them.
  const detail::Part& part() const { return part_; }
  /// Those ranks.
  const Ranks& ranks() const { return part_.ranks; }
  /// The number of samples on all of them.
  Index total_rows() const { return part_.all(rows_); }
  /// The same rows as that part. Without rows, it gets so many columns.
  DataView as_part(detail::Part place, Index columns) const {
    DataView spread = *this;
    spread.part_ = std::move(place);
    spread.columns_ = columns;
    return spread;
  }
  /// The same rows, without regard to other ranks.
  DataView local() const { return as_part({}, columns_); }
  /// The machine epsilon of the caller's scalar type.
  double epsilon() const {
    return is_float_ ? std::numeric_limits<float>::epsilon()
                     : std::numeric_limits<double>::epsilon();
  }

  /// Calls visitor(entries) with the memory as a detail::Strided of const float or const double.
  template <class Visitor>
  decltype(auto) visit(const Visitor& visitor) const {
    return is_float_ ? visitor(entries<float>()) : visitor(entries<double>());
  }

  /// One entry.
  double operator()(Index row, Index column) const {
    return visit([&](auto x) -> double { return x(row, column); });
  }

  /// A view of `count` columns, starting at `first`.
  DataView middle_cols(Index first, Index count) const {
    DataView some = *this;
    if (rows_ > 0) some.data_ = visit([&](auto x) -> const void* { return &x(0, first); });
    some.columns_ = count;
    return some;
  }

  /// A view with rows and columns exchanged.
  DataView transposed() const {
    DataView turned = *this;
    std::swap(turned.rows_, turned.columns_);
    std::swap(turned.row_stride_, turned.column_stride_);
    return turned;
  }

  /// Copies the given block of rows to `out`.
  template <Real Scalar>
  void load(Index block, Block<Scalar>& out) const;

  /// Copies (x − shift) · scale, column by column. The difference is taken in double, so that a
  /// large offset costs no digits.
  template <Real Scalar>
  void load(Index block, Block<Scalar>& out, const Eigen::VectorXd& shift,
            const Eigen::VectorXd& scale) const;

  /// A copy of the chosen rows.
  template <Real Scalar>
  Matrix<Scalar> gather(std::span<const Index> chosen) const;

  /// The same with the rows that the other ranks choose of theirs.
  template <Real Scalar = double>
  Matrix<Scalar> gather_all(std::span<const Index> chosen) const {
    return ranks().stacked(gather<Scalar>(chosen));
  }

 private:
  template <Real Scalar>
  void point_at(const Scalar* data, Index row_stride, Index column_stride) {
    data_ = data;
    is_float_ = std::same_as<Scalar, float>;
    row_stride_ = row_stride;
    column_stride_ = column_stride;
  }

  template <Real Scalar>
  detail::Strided<const Scalar> entries() const {
    return {static_cast<const Scalar*>(data_), row_stride_, column_stride_};
  }

  template <Real Scalar, class Convert>
  void load_converted(Index block, Block<Scalar>& out, Convert convert) const;

  const void* data_ = nullptr;
  bool is_float_ = false;
  Index rows_ = 0;
  Index columns_ = 0;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
  std::shared_ptr<const void> storage_;
  detail::Part part_;
};

namespace detail {

/// Copies the rows of a Block or Column that are not padding to their place in `out`.
template <class Values, class Out>
void store_block(const Values& values, Index block, Out& out) {
  const Index count = rows_in_block(out.rows(), block);
  out.middleRows(block * kBlockRows, count) =
      values.topRows(count).matrix().template cast<typename Out::Scalar>();
}

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/core/data_view_impl.hpp"
#endif
