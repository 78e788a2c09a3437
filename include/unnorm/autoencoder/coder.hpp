// What plain and variational autoencoders are made of.
#pragma once

#include "unnorm/nn/network.hpp"

namespace unnorm::detail {

/// An encoder and a decoder of the scaled columns v = squeeze((x − mean) / scale).
struct Coder {
  Eigen::VectorXd mean{};
  Eigen::VectorXd scale{};  ///< 0 for a constant column, whose v is 0.
  /// The decoder's results are held between these. They are finite where many rows share the
  /// least or greatest value, as the black pixels of images do.
  Eigen::VectorXf lowest{};
  Eigen::VectorXf highest{};
  /// For a Bernoulli column the share of its greater value, whose probability is share + v / 2.
  /// For any other column, −1.
  Eigen::VectorXf shares{};
  /// The step to which a Gaussian column of a VAE was rounded, in the units of the data; or 0.
  Eigen::VectorXd steps{};
  /// A value from which a column's steps count. It is the least value of a Bernoulli column, and of
  /// one with a finite `lowest`; or else the greatest, if `highest` is finite.
  Eigen::VectorXd origins{};
  Network encoder{};  ///< Gives the code; for a VAE its mean, and then ln of its variance.
  Network decoder{};  ///< Gives v; for a Bernoulli column, the log-odds.
  Eigen::VectorXf parameters{};  ///< Of both, and for a VAE then of each column's deviation.

  Index dimension() const { return mean.size(); }
  Index latent() const { return decoder.inputs(); }
  bool is_variational() const { return encoder.outputs() > latent(); }
  bool is_bernoulli(Index j) const { return shares[j] >= 0; }

  /// Beyond so many scales, a value counts by its logarithm. So an outlier cannot outweigh the
  /// other rows, and the tails of a VAE are powers.
  static constexpr double kBulk = 5;
  static double squeeze(double z) {
    const double excess = std::min(std::abs(z), 1e300) - kBulk;
    return excess > 0 ? std::copysign(kBulk + std::log1p(excess), z) : z;
  }
  static double unsqueeze(double v) {
    const double excess = std::min(std::abs(v) - kBulk, 70.0);  // which a float can still hold
    return excess > 0 ? std::copysign(kBulk + std::expm1(excess), v) : v;
  }
  /// Σ ln dv/dz for each row of v.
  template <class Rows>
  static auto log_slopes(const Rows& v) {
    return (float{kBulk} - v.array().abs()).min(0).rowwise().sum().template cast<double>().eval();
  }

  /// ln σ of a column is this multiple of its parameter. Adam moves all parameters at one pace, and
  /// a deviation may have far to go.
  static constexpr float kDeviationPace = 4;
  float log_deviation(const Eigen::VectorXf& theta, Index j) const {
    return std::clamp(kDeviationPace * theta[decoder.end() + j], -20.0F, 20.0F);
  }

  /// The mean square of the rounding error of v. As a part of every residual, it keeps σ from
  /// running to 0, and makes the ELBO that of values which are spread over their steps.
  float rounding_variance(Index j) const {
    constexpr double kOfFloat = 1e-10;
    return static_cast<float>(std::max(std::pow(steps[j] / scale[j], 2) / 12, kOfFloat));
  }
};

}  // namespace unnorm::detail
