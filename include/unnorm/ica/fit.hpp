// Independent component analysis.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/ica/separate.hpp"
#include "unnorm/linalg/projection.hpp"

namespace unnorm {

/// Sources s = unmixing · (x − mean), of mean 0 and variance 1 (divisor n − 1) over the data.
/// They come in falling order of the variance that they explain, and the largest entry of each
/// column of `mixing` is positive.
template <Real Scalar>
struct IcaFit {
  Matrix<Scalar> unmixing{};               ///< k × d.
  Matrix<Scalar> mixing{};                 ///< d × k: x = mean + mixing · s.
  Vector<Scalar> mean{};                   ///< The mean of the data.
  std::vector<SourceDensity> densities{};  ///< The fitted density of each source.
  double log_abs_det = 0;                  ///< ln of the volume factor of `unmixing`.
  IcaSummary summary{};                    ///< How the fit went.
  int threads = 0;                         ///< For the functions below.

  /// The sources of each row of X.
  Matrix<Scalar> transform(const DataView& X) const {
    const detail::Check check("IcaFit::transform");
    return map(check, "X", X, mean, unmixing, Vector<Scalar>::Zero(unmixing.rows()));
  }

  /// The points that these sources mix to.
  Matrix<Scalar> inverse_transform(const DataView& S) const {
    const detail::Check check("IcaFit::inverse_transform");
    return map(check, "S", S, Vector<Scalar>::Zero(mixing.cols()), mixing, mean);
  }

  /// The normalised log-density of each row of X. With fewer sources than columns, it is the
  /// density of the row's projection, within the space that the sources span.
  Vector<Scalar> log_density(const DataView& X) const {
    const Matrix<Scalar> sources = transform(X);
    const detail::ProductModel<Scalar> model(densities);
    Vector<Scalar> result(X.rows());
    detail::PerThread<Block<Scalar>> scratch(threads);
    detail::parallel_for(X.blocks(), threads, [&](Index block, int thread) {
      Column<Scalar> values;
      DataView(sources).load(block, scratch.get(thread));
      model.log_source_density(scratch.get(thread), values);
      detail::store_block(values + static_cast<Scalar>(log_abs_det), block, result);
    });
    return result;
  }

 private:
  Matrix<Scalar> map(const detail::Check& check, std::string_view name, const DataView& input,
                     const Vector<Scalar>& from, const Matrix<Scalar>& matrix,
                     const Vector<Scalar>& to) const {
    check.data_with_columns(name, input, matrix.cols(), threads);
    Matrix<Scalar> result =
        detail::projected<Scalar>(input, from.template cast<double>(),
                                  Eigen::VectorXd::Ones(input.cols()), matrix, to, threads);
    detail::check_in_range(check, name, result);
    return result;
  }
};

/// Finds independent sources that mix linearly to the columns of X, and the density of each.
/// Throws std::invalid_argument if X is constant or has too few rows outside dropouts.
template <class Derived>
IcaFit<typename Derived::Scalar> fit_ica(const Eigen::DenseBase<Derived>& X,
                                         const IcaOptions& options = {}) {
  using Scalar = typename Derived::Scalar;
  detail::Separation found = detail::separate(X, options);
  return {found.unmixing.cast<Scalar>(),
          found.mixing.cast<Scalar>(),
          found.mean.cast<Scalar>(),
          std::move(found.densities),
          found.log_abs_det,
          std::move(found.summary),
          options.threads};
}

}  // namespace unnorm
