// The first layer of every filter model.
#pragma once

#include <cstdint>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/products.hpp"
#include "unnorm/core/random.hpp"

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
                                         Index count, double rest) const;

  /// Random filters, each d of them orthogonal, whose outputs on white data have variance 1.
  UNNORM_LAZY Eigen::MatrixXd random(const Check& check, const DataView& data,
                                     std::uint64_t seed) const;

 private:
  Index dimension_;
  Index filters_;
};

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/filters/bank_impl.hpp"
#endif
