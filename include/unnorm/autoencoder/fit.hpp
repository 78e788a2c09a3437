// Autoencoders, plain and variational: the results and the entry points.
#pragma once

#include "unnorm/autoencoder/coder.hpp"
#include "unnorm/autoencoder/options.hpp"

namespace unnorm {

/// A nonlinear map of rows to a few latent units, and back.
template <Real Scalar>
struct AutoencoderFit {
  detail::Coder coder{};         ///< The scaling and the networks.
  AutoencoderSummary summary{};  ///< How the fit went.
  int threads = 0;               ///< For the functions below.

  /// The code of each row of X; for a VAE, the mean of its posterior.
  Matrix<Scalar> transform(const DataView& X) const;
  /// The rows that these codes stand for; for a VAE, their means.
  Matrix<Scalar> inverse_transform(const DataView& Z) const;
  /// ‖x − inverse_transform(transform(x))‖² for each row, in the units of the data.
  Vector<Scalar> reconstruction_error(const DataView& X) const;
};

/// A variational autoencoder (Kingma and Welling, 2014): a density whose codes are standard normal.
/// The seeds of its functions fix their results, whatever the number of threads.
template <Real Scalar>
struct VaeFit : AutoencoderFit<Scalar> {
  /// So many independent draws, a row each.
  Matrix<Scalar> sample(Index rows, std::uint64_t seed = 0) const;
  /// The evidence lower bound of each row of X, from so many draws of its code.
  Vector<Scalar> elbo(const DataView& X, Index draws = 8, std::uint64_t seed = 0) const;
  /// The log-density of each row, by importance sampling with so many draws of its code. On average
  /// it lies above the ELBO, and rises to the true value as they grow (Burda et al., 2016).
  Vector<Scalar> log_likelihood(const DataView& X, Index draws = 256, std::uint64_t seed = 0) const;
};

namespace detail {

UNNORM_LAZY AutoencoderFit<double> fit_autoencoder(const DataView& X, Index latent,
                                                   const AutoencoderOptions& options);
UNNORM_LAZY AutoencoderFit<double> fit_vae(const DataView& X, Index latent,
                                           const VaeOptions& options);

}  // namespace detail

/// Learns a code of `latent` numbers from which the rows of X can be rebuilt. It starts as PCA, and
/// trains until the error of held-out rows stops falling.
template <class Derived>
auto fit_autoencoder(const Eigen::DenseBase<Derived>& X, Index latent,
                     const AutoencoderOptions& options = {}) {
  auto [coder, summary, threads] = detail::fit_autoencoder(X, latent, options);
  return AutoencoderFit<std::remove_const_t<typename Derived::Scalar>>{std::move(coder),
                                                                       std::move(summary), threads};
}

/// Learns a density of the rows of X with `latent` hidden causes. It starts as factor analysis, and
/// trains until the ELBO of held-out rows stops rising.
template <class Derived>
auto fit_vae(const Eigen::DenseBase<Derived>& X, Index latent, const VaeOptions& options = {}) {
  auto [coder, summary, threads] = detail::fit_vae(X, latent, options);
  return VaeFit<std::remove_const_t<typename Derived::Scalar>>{
      {std::move(coder), std::move(summary), threads}};
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/autoencoder/fit_impl.hpp"
#include "unnorm/autoencoder/transform_impl.hpp"
#endif
