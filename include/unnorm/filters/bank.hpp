// The first layer of every filter model.
#pragma once

#include <cmath>
#include <cstdint>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/products.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/linalg/orthogonalize.hpp"

namespace unnorm::detail {

/// k linear filters of d variables, stored row by row at the head of a parameter vector.
class FilterBank {
 public:
  /// The most variables, filters or pools.
  static constexpr Index kMaxSize = 4096;

  FilterBank(const Check& check, Index dimension, Index filters)
      : dimension_(dimension), filters_(filters) {
    check.between("dimension", dimension, 1, kMaxSize);
    check.between("filters", filters, 1, kMaxSize);
  }

  Index dimension() const { return dimension_; }
  Index filters() const { return filters_; }
  Index parameter_count() const { return filters_ * dimension_; }

  /// The filters within θ or its gradient.
  template <Real Scalar>
  Eigen::Map<const RowMajorMatrix<Scalar>> in(const Vector<Scalar>& theta) const {
    return {theta.data(), filters_, dimension_};
  }
  template <Real Scalar>
  Eigen::Map<RowMajorMatrix<Scalar>> in(Vector<Scalar>& theta) const {
    return {theta.data(), filters_, dimension_};
  }

  /// `count` parameters: these filters, and then `rest` throughout.
  UNNORM_LAZY Eigen::VectorXd parameters(const Check& check, const Eigen::MatrixXd& filters,
                                         Index count, double rest) const {
    check.data_to_fit("filters", filters, dimension_);
    check.that(filters.rows() == filters_, "the number of rows of filters", filters.rows(),
               filters_);
    Eigen::VectorXd theta = Eigen::VectorXd::Constant(count, rest);
    in(theta) = filters;
    return theta;
  }

  /// Random filters, each d of them orthogonal, whose outputs on white data have variance 1.
  UNNORM_LAZY Eigen::MatrixXd random(const Check& check, const DataView& data,
                                     std::uint64_t seed) const {
    check.data_to_fit("data", data, dimension_);
    Eigen::MatrixXd columns(dimension_, filters_);
    Random(seed, "filters").fill_normal(columns);
    for (Index k = 0; k < filters_; ++k) {
      orthogonalize(columns.col(k), columns.middleCols(k - k % dimension_, k % dimension_));
      columns.col(k).normalize();
    }
    return columns.transpose() / typical_size(check, data);
  }

 private:
  /// The root mean square of the entries, without overflow.
  UNNORM_LAZY static double typical_size(const Check& check, const DataView& data) {
    const Eigen::MatrixXd rows =
        data.gather<double>(Random(0, "filter scale").subsample(data.rows(), 4 * kBlockRows));
    const double largest = rows.cwiseAbs().maxCoeff();
    check.that(largest > 0, "the largest entry of data", largest, "other than 0");
    return largest * (rows / largest).norm() / std::sqrt(static_cast<double>(rows.size()));
  }

  Index dimension_;
  Index filters_;
};

}  // namespace unnorm::detail
