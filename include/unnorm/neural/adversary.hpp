// Noise that learns. The energy is trained to tell the data from a flow's draws, as the
// discriminator of a GAN is. In turn the flow is trained towards those of its draws that the energy
// takes for data, as the generator is (Gao et al., 2020). Weighting the draws by φ / pₙ makes that
// step maximum likelihood, so the flow cannot collapse onto a few modes.
#pragma once

#include <optional>

#include "unnorm/engine/row_stream.hpp"
#include "unnorm/flow/fit.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/linalg/whitening.hpp"
#include "unnorm/neural/mixtures.hpp"
#include "unnorm/noise/blend.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// A flow and a Gaussian mixture of the whitened rows.
struct Adversary {
  Flow flow;
  GaussianMixtureFit mixture;
  double mixture_share = 0;  ///< In the blend of both that suits the held-out rows best.

  /// That blend, as the base of an energy.
  template <Real Scalar>
  AnyNoise<Scalar> base() const {
    return BlendedNoise<Scalar>(FlowNoise<Scalar>(flow), as_base<Scalar>(mixture), mixture_share,
                                "normalising flow, with a Gaussian mixture");
  }

  /// A blend that reaches further, as noise.
  template <Real Scalar>
  AnyNoise<Scalar> noise() const {
    constexpr double kWideShare = 0.1;
    return BlendedNoise<Scalar>(FlowNoise<Scalar>(flow), as_noise<Scalar>(mixture),
                                mixture_share + kWideShare * (1 - mixture_share),
                                "normalising flow, with a Gaussian mixture");
  }

  /// The generator's turn: trains the flow on points whose weights make them a sample of the model.
  UNNORM_LAZY void follow(const Check& check, const Eigen::MatrixXd& points,
                          const Eigen::VectorXd& weights, const TrainingOptions& options) {
    Random random(options.seed, "generator");
    // No few points may decide the step, however the energy overrates them.
    const double most = 20 * middle_value(std::vector(weights.begin(), weights.end())) + 1e-300;
    const Eigen::MatrixXd rows = DataView(points).gather<double>(
        resample(weights.cwiseMin(most), points.rows(), points.rows(), random));
    RowSplit split(check, rows, 0, options.seed, /*keep_copies_together=*/true);
    const FlowOptions gentle{
        .seed = options.seed, .threads = options.threads, .max_epochs = 2, .learning_rate = 5e-4};
    flow = train_flow(check, rows, split, gentle, &flow, options.max_iterations).flow;
  }
};

/// Trains a flow on the rows of the stream. It becomes an adversary if the held-out rows, whose
/// whitened values are given, clearly gain by blending it with the mixture.
UNNORM_LAZY std::optional<Adversary> find_adversary(const Check& check, RowStream& stream,
                                                    const Whitening& white,
                                                    const Eigen::MatrixXd& held_out,
                                                    const GaussianMixtureFit& mixture,
                                                    const TrainingOptions& options) {
  constexpr Index kFewestRows = 1000;  // below which a flow does little better than one Gaussian
  constexpr Index kMostValues = 1 << 24;
  const Index d = held_out.cols();
  if (stream.rows() < kFewestRows || d > 2048) return {};
  const Eigen::MatrixXd training = stream.peek(std::min<Index>(kMostValues / d, 1 << 18));
  Eigen::MatrixXd rows(training.rows() + held_out.rows(), d);
  rows << training, stream.held_out();
  RowSplit split(training.rows(), held_out.rows(), options.seed);
  const auto report = [&](const Progress& now) {
    return !options.progress || options.progress({"flow", now.iteration, now.loss});
  };
  const FlowOptions plan{.seed = options.seed, .threads = options.threads, .progress = report};
  Adversary adversary{train_flow(check, rows, split, plan, nullptr, options.max_iterations).flow,
                      mixture};
  // The flow was fitted to the rows as they came, to see their rounding. Now it takes whitened
  // ones.
  Flow& flow = adversary.flow;
  flow.center = white.forward.lazyProduct(flow.center - white.mean).eval();
  const Eigen::VectorXd units = white.forward.diagonal().cwiseInverse();
  flow.whitening =
      right_divided(flow.whitening * units.asDiagonal(), white.forward * units.asDiagonal());

  Eigen::ArrayXd odds = log_density(FlowNoise<double>(flow), held_out, options.threads) -
                        log_density(as_base<double>(mixture), held_out, options.threads);
  odds = odds.max(-600).min(600).exp();
  double& share = adversary.mixture_share = 0.5;
  for (int step = 0; step < 100; ++step) {  // of EM
    share = std::clamp((share / (share + (1 - share) * odds)).mean(), 0.02, 0.9);
  }
  const Eigen::ArrayXd gains = (share + (1 - share) * odds).log();
  const double error =
      std::sqrt((gains - gains.mean()).square().mean() / static_cast<double>(gains.size()));
  if (gains.mean() < 2 * error + 0.01) return {};
  return adversary;
}

}  // namespace unnorm::detail
