// An autoencoder starts as PCA, and a VAE as factor analysis. Training keeps only what held-out
// rows gain by, so neither ends worse than that, and a VAE does not collapse to its prior.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/autoencoder/censoring.hpp"
#include "unnorm/pca/fit_pca.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::detail {

/// z = encoder · v, and v ≈ decoder · z.
struct LinearCode {
  Eigen::MatrixXf encoder;
  Eigen::MatrixXf decoder;
  Eigen::ArrayXf posterior{};  ///< The variance of each z, given v.
  Eigen::ArrayXf noise{};      ///< The variance of each v, given z.
  double deviance = 0;         ///< −2 times the mean log-likelihood, up to a constant.
};

/// Only a start is wanted, so the components may be rough.
UNNORM_LAZY Pca<float> rough_pca(const Eigen::MatrixXf& v, Index latent, int threads) {
  return detail::fit_pca<float>(v, {.components = std::min({latent, v.rows(), v.cols()}),
                                    .threads = threads,
                                    .tolerance = 1e-3});
}

/// The principal components, with scores of variance 1.
UNNORM_LAZY LinearCode principal_code(const Eigen::MatrixXf& v, Index latent, int threads) {
  const Pca<float> pca = rough_pca(v, latent, threads);
  LinearCode code{Eigen::MatrixXf::Zero(latent, v.cols()), Eigen::MatrixXf::Zero(v.cols(), latent)};
  for (Index k = 0; k < pca.variances.size() && pca.variances[k] > 0; ++k) {
    code.encoder.row(k) = pca.components.row(k) / std::sqrt(pca.variances[k]);
    code.decoder.col(k) = pca.components.row(k) * std::sqrt(pca.variances[k]);
  }
  return code;
}

/// Factor analysis by maximum likelihood. In turn, the loadings are the principal components in
/// units of the noise, and the noise is what they leave, but at least `floors` (Barber, 2012).
/// Only the first `factors` of the latent units are used.
UNNORM_LAZY LinearCode factor_code(const Eigen::MatrixXf& v, Index latent, Index factors,
                                   const Eigen::ArrayXf& floors, int rounds, int threads) {
  const Index d = v.cols();
  LinearCode code{Eigen::MatrixXf::Zero(latent, d), Eigen::MatrixXf::Zero(d, latent),
                  Eigen::ArrayXf::Ones(latent), Eigen::ArrayXf::Ones(d)};
  for (int round = 0; round < rounds; ++round) {
    const Eigen::VectorXf units = code.noise.sqrt();
    const Eigen::MatrixXf white = v * units.cwiseInverse().asDiagonal();
    const Pca<float> pca = rough_pca(white, factors, threads);
    const Index found = pca.variances.size();
    // What the components leave is summed, since a difference of variances would be rounding error.
    Eigen::ArrayXf left =
        (white - pca.inverse_transform(pca.transform(white))).colwise().squaredNorm() /
        static_cast<float>(v.rows());
    // The first round is probabilistic PCA, which estimates the common level of the noise.
    const float level =
        round > 0 ? 1
                  : std::max(left.sum() / static_cast<float>(std::max<Index>(d - found, 1)), 1e-8F);
    code.deviance = (left + code.noise.log()).template cast<double>().sum();
    for (Index k = 0; k < found; ++k) {
      const float variance = std::max(pca.variances[k], level);
      code.deviance += std::log(variance) + pca.variances[k] / variance;
      const float length = std::sqrt(variance - level);
      const Eigen::ArrayXf direction = pca.components.row(k);
      code.decoder.col(k) = length * direction * units.array();
      code.encoder.row(k) = length / variance * direction / units.array();
      code.posterior[k] = level / variance;
      left += std::min(pca.variances[k], level) * direction.square();
    }
    const Eigen::ArrayXf noise = (left * code.noise).max(floors);
    const float change = (noise / code.noise).log().abs().maxCoeff();
    code.noise = noise;
    if (round > 0 && change < 0.01F) break;
  }
  return code;
}

/// The same with the fewest factors that the Bayesian information criterion finds as good as all.
/// A spare factor would take on the noise of some column, and so seem to be a cause.
UNNORM_LAZY LinearCode sparing_factor_code(const Eigen::MatrixXf& v, Index latent,
                                           const Eigen::ArrayXf& floors, int threads) {
  const Index d = v.cols();
  const auto n = static_cast<double>(v.rows());
  // Wide data has little leverage in any one column, and so needs few rounds.
  const int rounds = static_cast<int>(std::clamp<Index>(400 * latent / (d * d / 16 + d), 2, 40));
  Index enough = std::min(latent, std::max<Index>(d - 1, 1));
  LinearCode best = factor_code(v, latent, enough, floors, rounds, threads);
  for (Index too_few = 0, k = enough - 1; k > too_few; k = (too_few + enough) / 2) {
    LinearCode fewer = factor_code(v, latent, k, floors, rounds, threads);
    const Index spared = (enough - k) * (2 * d - enough - k + 1) / 2;
    if (n * (fewer.deviance - best.deviance) > static_cast<double>(spared) * std::log(n)) {
      too_few = k;
    } else {
      enough = k;
      best = std::move(fewer);
    }
  }
  return best;
}

/// Widens column j of the factors to the Gaussian that, once censored, has the column's share at
/// its commoner bound and its mean between the bounds. Returns that Gaussian's mean.
UNNORM_LAZY float uncensor(const Coder& coder, const Eigen::MatrixXf& v, Index j,
                           LinearCode& code) {
  const Censoring censoring(coder, j);
  if (!censoring.any()) return 0;
  double least = 0.5;  // These counts start at a half, so that their quantiles are finite.
  double greatest = 0.5;
  double between = 0;
  double sum = 0;
  for (const float value : v.col(j)) {
    if (value == coder.lowest[j]) {
      ++least;
    } else if (value == coder.highest[j]) {
      ++greatest;
    } else {
      ++between;
      sum += value;
    }
  }
  if (between == 0 || std::max(least, greatest) < 1) return 0;
  const double total = least + between + greatest;
  const double low = normal_quantile(least / total);
  const double high = -normal_quantile(greatest / total);
  const double standard_mean = (std::exp(-low * low / 2) - std::exp(-high * high / 2)) * total /
                               (between * std::sqrt(2 * std::numbers::pi));
  const double edge = least > greatest ? censoring.below : censoring.above;
  const double quantile = least > greatest ? low : high;
  const double deviation = (sum / between - edge) / (standard_mean - quantile);
  if (!(deviation > 0)) return 0;
  // The factors saw only censored values, so their share of the variance is at most the share of
  // rows between the bounds.
  const double explained = code.decoder.row(j).squaredNorm();
  const double share = std::min(explained / (explained + code.noise[j]), between / total);
  if (explained > 0)
    code.decoder.row(j) *= static_cast<float>(deviation * std::sqrt(share / explained));
  code.noise[j] = static_cast<float>(std::max(deviation * deviation * (1 - share), 1e-8));
  return static_cast<float>(edge - deviation * quantile);
}

/// Makes the network's first outputs outer · inner · x, whatever its other hidden units do. Both of
/// its activations have a(z) − a(−z) = z, so two units of each layer carry one number unchanged.
/// The numbers that find no room are dropped.
UNNORM_LAZY void embed_linear(const Network& network, const Eigen::MatrixXf& inner,
                              const Eigen::MatrixXf& outer, Index carried, Eigen::VectorXf& theta) {
  for (const Layer& layer : network.layers) {
    Eigen::Map<RowMajorMatrix<float>> weights(&theta[layer.first], layer.units, layer.inputs);
    const bool is_last = &layer == &network.layers.back();
    for (Index k = 0; k < carried; ++k) {
      Eigen::RowVectorXf number = Eigen::RowVectorXf::Zero(layer.inputs);
      if (&layer == &network.layers.front()) {
        number = inner.row(k);
      } else {
        number[2 * k] = 1;
        number[2 * k + 1] = -1;
      }
      if (is_last) {
        for (Index i = 0; i < outer.rows(); ++i) weights.row(i) += outer(i, k) * number;
      } else {
        weights.row(2 * k) = number;
        weights.row(2 * k + 1) = -number;
      }
    }
  }
}

/// Sets the parameters of a Coder that has its columns and networks, from some scaled rows.
UNNORM_LAZY void start_linear(Coder& coder, const Eigen::MatrixXf& v, std::uint64_t seed,
                              int threads) {
  const Index d = coder.dimension();
  const Index latent = coder.latent();
  Index carried = latent;
  for (const Layer& layer :
       std::span(coder.decoder.layers).first(coder.decoder.layers.size() - 1)) {
    carried = std::min(carried, layer.units / 2);
  }
  Eigen::VectorXf& theta = coder.parameters;
  theta.setZero(coder.decoder.end() + (coder.is_variational() ? d : 0));
  Random random(seed, "autoencoder");
  coder.encoder.randomize(random, theta);
  coder.decoder.randomize(random, theta);
  LinearCode code;
  if (coder.is_variational()) {
    Eigen::ArrayXf floors(d);
    for (Index j = 0; j < d; ++j) {
      floors[j] = coder.is_bernoulli(j) || coder.scale[j] == 0
                      ? 0.25F
                      : std::max(coder.rounding_variance(j), 1e-8F);
    }
    code = sparing_factor_code(v, latent, floors, threads);
    const Layer& last = coder.decoder.layers.back();
    for (Index j = 0; j < d; ++j) {
      theta[last.bias(j)] = uncensor(coder, v, j, code);
      theta[coder.decoder.end() + j] = std::log(code.noise[j]) / (2 * Coder::kDeviationPace);
      if (!coder.is_bernoulli(j)) continue;
      const float share = std::clamp(coder.shares[j], 1e-4F, 1 - 1e-4F);
      theta[last.bias(j)] = std::log(share / (1 - share));
      code.decoder.row(j) /= 2 * std::max(share * (1 - share), 0.1F);
    }
    for (Index k = 0; k < carried; ++k) {
      theta[coder.encoder.layers.back().bias(latent + k)] = std::log(code.posterior[k]);
    }
  } else {
    code = principal_code(v, latent, threads);
  }
  const Eigen::MatrixXf same = Eigen::MatrixXf::Identity(latent, latent);
  embed_linear(coder.encoder, code.encoder, same, carried, theta);
  embed_linear(coder.decoder, same, code.decoder, carried, theta);
  // A unit that starts at exactly 0 on both sides would get no gradient.
  const Layer& last = coder.encoder.layers.back();
  for (Index k = 0; k < latent; ++k) {
    if (k < carried && code.encoder.row(k).any()) continue;
    for (Index j = 0; j < last.inputs; ++j) {
      theta[last.weight(k, j)] =
          static_cast<float>(0.01 * random.normal() / std::sqrt(last.inputs));
    }
  }
}

}  // namespace unnorm::detail
