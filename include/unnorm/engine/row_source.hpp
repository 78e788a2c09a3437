// Where the rows of mini-batches come from: a matrix, or the caller's function.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "unnorm/core/data_view.hpp"

namespace unnorm {

/// The data of a mini-batch fit: any matrix, or a function that gives rows as they are needed.
class RowSource {
 public:
  /// A matrix, which is read in place, in a new random order on each pass.
  template <class Derived>
  RowSource(const Eigen::DenseBase<Derived>& X) : matrix_(X), epsilon_(matrix_->epsilon()) {}
  /// The same, for a view.
  RowSource(const DataView& X) : matrix_(X), epsilon_(matrix_->epsilon()) {}

  /// `next(count)` returns a matrix of float or double with the next rows, in random order: about
  /// `count` of them, but any number will do, and none ends the data. The first rows are held
  /// out, and should not come again. Fewer than 40,960 in all are kept, and used as a matrix is. It
  /// is called on the caller's thread.
  template <class Next>
  requires(!std::is_convertible_v<Next, DataView> && std::invocable<Next&, Index>)
      RowSource(Next next)
      : next_([own = std::move(next)](Index count) mutable -> Eigen::MatrixXd {
          return own(count).template cast<double>();
        }),
        epsilon_(std::numeric_limits<typename std::remove_cvref_t<
                     std::invoke_result_t<Next&, Index>>::Scalar>::epsilon()) {}

  /// The matrix, if there is one.
  const std::optional<DataView>& matrix() const { return matrix_; }
  /// The function, if there is one.
  const std::function<Eigen::MatrixXd(Index)>& callback() const { return next_; }
  /// The machine epsilon of the caller's scalar type.
  double epsilon() const { return epsilon_; }

 private:
  std::optional<DataView> matrix_;
  std::function<Eigen::MatrixXd(Index)> next_;
  double epsilon_;
};

}  // namespace unnorm
