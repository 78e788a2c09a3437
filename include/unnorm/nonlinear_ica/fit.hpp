// Nonlinear ICA: the result and the entry points. fit_impl.hpp explains the method.
#pragma once

#include "unnorm/nn/network.hpp"
#include "unnorm/nonlinear_ica/options.hpp"

namespace unnorm {

/// A map from rows to the sizes of their sources: unmixing · h(whitening · (x − mean)) + offset,
/// for a network h. A Gaussian source s gives s², up to scale and shift; its sign is lost.
template <Real Scalar>
struct NonlinearIcaFit {
  Eigen::VectorXd mean{};         ///< Of the data.
  Eigen::MatrixXd whitening{};    ///< r × d, for data of rank r.
  detail::Network network{};      ///< The layers of h.
  Eigen::VectorXf parameters{};   ///< Their weights.
  Eigen::MatrixXd unmixing{};     ///< k × k.
  Eigen::VectorXd offset{};       ///< Gives the components a mean of 0.
  NonlinearIcaSummary summary{};  ///< How the fit went.
  int threads = 0;                ///< For `transform`.

  /// The components of each row of X, the most informative first. On the training rows they have
  /// mean 0 and variance 1, and a large value means a large source.
  Matrix<Scalar> transform(const DataView& X) const;
};

namespace detail {

/// `segments` has a label for each row, or else `parts` is how many equal parts to cut.
UNNORM_LAZY NonlinearIcaFit<double> fit_nonlinear_ica(const DataView& X, const DataView* segments,
                                                      Index parts,
                                                      const NonlinearIcaOptions& options);

template <class Scalar>
NonlinearIcaFit<std::remove_const_t<Scalar>> with_scalar(const NonlinearIcaFit<double>& fit) {
  return {fit.mean,     fit.whitening, fit.network, fit.parameters,
          fit.unmixing, fit.offset,    fit.summary, fit.threads};
}

}  // namespace detail

/// Finds independent sources behind any invertible mixing, if their sizes change between segments.
/// `segments` is a vector of any scalar type, with a whole number for each row of X.
template <class Derived, class Labels>
auto fit_nonlinear_ica(const Eigen::DenseBase<Derived>& X, const Eigen::DenseBase<Labels>& segments,
                       const NonlinearIcaOptions& options = {}) {
  const DataView labels(segments.derived().template cast<double>());
  return detail::with_scalar<typename Derived::Scalar>(
      detail::fit_nonlinear_ica(X, &labels, 0, options));
}

/// The same for a recording that is cut into so many segments of equal length.
template <class Derived>
auto fit_nonlinear_ica(const Eigen::DenseBase<Derived>& X, Index segments,
                       const NonlinearIcaOptions& options = {}) {
  return detail::with_scalar<typename Derived::Scalar>(
      detail::fit_nonlinear_ica(X, nullptr, segments, options));
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nonlinear_ica/fit_impl.hpp"
#endif
