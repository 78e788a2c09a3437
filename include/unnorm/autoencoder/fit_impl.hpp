// An autoencoder from start to finish: its columns, a linear start, training, and which units it
// uses.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>

#include "unnorm/autoencoder/columns.hpp"
#include "unnorm/autoencoder/fit.hpp"
#include "unnorm/autoencoder/linear_start.hpp"
#include "unnorm/autoencoder/losses.hpp"
#include "unnorm/engine/train_networks.hpp"

namespace unnorm::detail {

/// Finds the importance of each latent unit on these rows, and so which are in use.
UNNORM_LAZY void assess_units(AutoencoderFit<double>& fit, const Eigen::MatrixXd& rows) {
  const auto scaled = [&](const Eigen::MatrixXd& x) {
    return scaled_rows(fit.coder, x, fit.threads);
  };
  const RowMajorMatrix<float> v = scaled(rows);
  const auto error = [&](const Eigen::MatrixXd& codes) {
    return (scaled(fit.inverse_transform(codes)) - v).template cast<double>().squaredNorm();
  };
  Eigen::MatrixXd codes = fit.transform(rows);
  const double least = error(codes);
  const double total = std::max<double>(v.squaredNorm(), 1e-300);
  AutoencoderSummary& summary = fit.summary;
  summary.importance.resize(codes.cols());
  for (Index k = 0; k < codes.cols(); ++k) {
    const Eigen::VectorXd own = codes.col(k);
    codes.col(k).setConstant(own.mean());
    summary.importance[k] = std::max(error(codes) - least, 0.0) / total;
    // A VAE's code has a scale, that of its prior, and Burda et al. (2016) set a bar on it.
    const bool varies =
        !fit.coder.is_variational() || (own - codes.col(k)).array().square().mean() > 0.01;
    if (varies && summary.importance[k] > 0.01 * least / total + 1e-8)
      summary.active_units.push_back(k);
    codes.col(k) = own;
  }
  std::ranges::stable_sort(summary.active_units, [&](Index a, Index b) {
    return summary.importance[a] > summary.importance[b];
  });
}

/// A VAE if there is a likelihood.
template <class Options>
AutoencoderFit<double> fit_coder(const Check& check, const DataView& X, Index latent,
                                 std::optional<Likelihood> likelihood, const Options& options) {
  const int threads = options.threads;
  // A step moves a unit's sum by the rate times the number of its inputs.
  NetworkTraining training = network_training(
      check, options, std::min(3e-3, 0.06 / std::sqrt(static_cast<double>(X.cols()) + 1)));
  check.data("X", X, threads);
  check.between("latent", latent, 1, 4096);
  check.that(X.rows() >= 10, "the number of rows of X", X.rows(), "at least 10");
  const SerialEigen serial;
  RowSplit split(check, X, options.held_out_rows, options.seed);
  AutoencoderFit<double> fit{
      scaled_columns(check, X, split.peek(4096), likelihood, threads), {}, threads};
  Coder& coder = fit.coder;
  const std::vector<Index> mirrored(options.hidden.rbegin(), options.hidden.rend());
  coder.encoder = Network::dense(check, X.cols(), options.hidden, likelihood ? 2 * latent : latent,
                                 Activation::silu);
  coder.decoder =
      Network::dense(check, latent, mirrored, X.cols(), Activation::silu, coder.encoder.end());
  const RowMajorMatrix<float> scaled = scaled_rows(coder, X, threads);
  // A wild value would set its column's error by itself, however it is squeezed.
  constexpr double kWild = 100;  // in scales
  split.leave_out([&, limit = Coder::squeeze(kWild)](Index i) {
    return scaled.row(i).cwiseAbs().maxCoeff() > limit;
  });
  const Index for_start = std::max<Index>(4096, (Index{1} << 21) / X.cols());
  start_linear(coder, DataView(scaled).gather<float>(split.peek(for_start)), options.seed, threads);

  const NegativeElbo elbo(coder);
  const SquaredError error(coder);
  if (likelihood) {
    const Eigen::MatrixXf held_out = DataView(scaled).gather<float>(split.held_out());
    training.loss_offset = -elbo.log_jacobian() - Coder::log_slopes(held_out).mean();
  }
  training.tolerance = likelihood ? 1e-3 * std::sqrt(static_cast<double>(X.cols())) : 1e-9;
  training.relative_tolerance = likelihood ? 0 : 3e-3;
  TrainedNetworks trained =
      train_networks(check, likelihood ? static_cast<const NetworkLoss&>(elbo) : error, scaled,
                     split, coder.parameters, training);
  coder.parameters = std::move(trained.parameters);
  static_cast<Summary&>(fit.summary) = trained.summary;
  assess_units(fit, X.gather<double>(split.peek(512)));
  return fit;
}

template <class>
AutoencoderFit<double> fit_autoencoder(const DataView& X, Index latent,
                                       const AutoencoderOptions& options) {
  return fit_coder(Check("fit_autoencoder"), X, latent, std::nullopt, options);
}

template <class>
AutoencoderFit<double> fit_vae(const DataView& X, Index latent, const VaeOptions& options) {
  return fit_coder(Check("fit_vae"), X, latent, options.likelihood, options);
}

}  // namespace unnorm::detail
