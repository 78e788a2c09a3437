// Principal component analysis: the result, and the entry points for a matrix and for batches.
#pragma once

#include <memory>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/errors.hpp"
#include "unnorm/pca/options.hpp"

namespace unnorm {

/// k principal components of data with d columns. Variances have the divisor n − 1.
template <Real Scalar>
struct Pca {
  /// k × d, an orthonormal row each, by falling variance. Each row's largest entry is positive; of
  /// entries equal to six digits, the first. Rows beyond the rank only complete the basis.
  Matrix<Scalar> components{};
  /// The variance along each component: exactly 0 beyond the rank.
  Vector<Scalar> variances{};
  /// The mean of each column.
  Vector<Scalar> mean{};
  /// The numerical rank of the centred data, whatever the units of its columns.
  Index rank = 0;
  /// False if the iteration did not see the whole spectrum. `rank` is then an upper bound.
  bool rank_is_exact = true;
  /// Each variance as a share of that of all d directions; 0 for constant data.
  Vector<Scalar> variance_ratios{};
  /// What each centred column is divided by: 1, unless the options said to standardize.
  Vector<Scalar> scale{};
  /// Whether scores are divided by their standard deviations. Those beyond the rank are then 0.
  bool whiten = false;
  /// The route that gave the result.
  PcaRoute route = PcaRoute::covariance;
  /// Why the iteration stopped. The other routes always converge.
  Status status = Status::converged;
  /// The steps of the iteration.
  int iterations = 0;
  /// The threads of the functions below; 0 means all that OpenMP offers.
  int threads = 0;

  /// The scores of each row of `x`: n × k.
  Matrix<Scalar> transform(const DataView& x) const;
  /// The points in the space of the data that have these n × k scores.
  Matrix<Scalar> inverse_transform(const DataView& z) const;
  /// ‖x − inverse_transform(transform(x))‖² for each row, in the units of the data.
  Vector<Scalar> reconstruction_error(const DataView& x) const;
};

namespace detail {

struct Moments;

template <Real Scalar>
Pca<Scalar> fit_pca(const DataView& x, const PcaOptions& options);

}  // namespace detail

/// The principal components of `x`, whose rows are samples. The data is centred a block at a time,
/// without a copy, and all sums are taken in double.
template <class Derived>
auto fit_pca(const Eigen::DenseBase<Derived>& x, const PcaOptions& options = {}) {
  return detail::fit_pca<std::remove_const_t<typename Derived::Scalar>>(x, options);
}

/// Gathers the mean and covariance of batches of rows, in memory d² whatever their number. The
/// result is that of `fit_pca` on all rows at once, to rounding.
class PcaAccumulator {
 public:
  /// Takes in more rows, of float or double. A batch that is refused changes nothing.
  UNNORM_LAZY void add(const DataView& batch, int threads = 0);
  /// Takes in all rows of another accumulator, such as that of another thread or file.
  UNNORM_LAZY void merge(const PcaAccumulator& other);

  /// The number of rows so far.
  Index rows() const { return rows_; }
  /// Their number of columns; 0 before the first batch.
  Index cols() const { return mean_.size(); }
  /// Their mean.
  const Eigen::VectorXd& mean() const { return mean_; }
  /// Their covariance, with the divisor n − 1; zeros for a single row.
  UNNORM_LAZY Eigen::MatrixXd covariance() const;

  /// The components of the rows so far, by the covariance route. More rows may follow.
  template <Real Scalar = double>
  Pca<Scalar> fit(const PcaOptions& options = {}) const;

 private:
  template <class>
  friend struct detail::Fields;

  UNNORM_LAZY void include(const detail::Moments& more);

  Index rows_ = 0;
  Eigen::VectorXd mean_;
  std::shared_ptr<const detail::Moments> moments_;  // copies share it, so it is never changed
};

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/pca/fit_pca_impl.hpp"
#include "unnorm/pca/transform_impl.hpp"
#endif
