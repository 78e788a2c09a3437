// Independent component analysis. fit_impl.hpp explains the method.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/core/data_view.hpp"
#include "unnorm/ica/options.hpp"
#include "unnorm/ica/source_density.hpp"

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
  Matrix<Scalar> transform(const DataView& X) const;
  /// The points that these sources mix to.
  Matrix<Scalar> inverse_transform(const DataView& S) const;
  /// The normalised log-density of each row of X. With fewer sources than columns, it is the
  /// density of the row's projection, within the space that the sources span.
  Vector<Scalar> log_density(const DataView& X) const;
  /// So many independent draws from that density, a row each. The seed fixes them, whatever the
  /// number of threads.
  Matrix<Scalar> sample(Index rows, std::uint64_t seed = 0) const;
};

namespace detail {
UNNORM_LAZY IcaFit<double> fit_ica(const DataView& X, const IcaOptions& options);
}  // namespace detail

/// Finds independent sources that mix linearly to the columns of X, and the density of each.
/// Throws std::invalid_argument if X is constant or has too few rows, and FitError if dropouts
/// leave too few.
template <class Derived>
IcaFit<typename Derived::Scalar> fit_ica(const Eigen::DenseBase<Derived>& X,
                                         const IcaOptions& options = {}) {
  using Scalar = typename Derived::Scalar;
  const auto fit = detail::fit_ica(X, options);
  return {fit.unmixing.template cast<Scalar>(),
          fit.mixing.template cast<Scalar>(),
          fit.mean.template cast<Scalar>(),
          fit.densities,
          fit.log_abs_det,
          fit.summary,
          fit.threads};
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/ica/fit_impl.hpp"
#endif
