// The sampler of a neural density: it whitens the rows, and draws from noise that is fitted to the
// model whenever training pauses, which keeps the negatives hard.
#pragma once

#include <string>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/engine/importance.hpp"
#include "unnorm/engine/sampler.hpp"
#include "unnorm/engine/training_options.hpp"
#include "unnorm/flow/whitening.hpp"
#include "unnorm/neural/adversary.hpp"

namespace unnorm::detail {

/// forward · (x − mean) for each row, computed in double.
template <Real Scalar>
Matrix<Scalar> whitened(const DataView& X, const Eigen::VectorXd& mean,
                        const Eigen::MatrixXd& forward, int threads) {
  constexpr double kFarthest = 1e9;  // whose square a float can still hold
  return map_blocks<Matrix<Scalar>, double>(X, forward.rows(), threads, [&](Block<double>& rows) {
    Block<double> white;
    rows.rowwise() -= mean.transpose();
    multiply(rows, forward, white);
    for (double& z : white.reshaped())
      z = is_nan(z) ? kFarthest : std::clamp(z, -kFarthest, kFarthest);
    return white;
  });
}

/// The inverse of `whitened`.
UNNORM_LAZY Eigen::MatrixXd unwhitened(const DataView& Z, const Eigen::VectorXd& mean,
                                       const Eigen::MatrixXd& forward, int threads) {
  const Eigen::MatrixXd backward =
      right_divided(Eigen::MatrixXd::Identity(mean.size(), mean.size()), forward);
  Eigen::MatrixXd X = whitened<double>(Z, Eigen::VectorXd::Zero(mean.size()), backward, threads);
  for (Index j = 0; j < X.cols(); ++j) X.col(j).array() += mean[j];
  return X;
}

template <Real Scalar>
class WhitenedSampler final : public Sampler<Scalar> {
 public:
  /// It keeps `noise`, which lives on the whitened rows, up to date, by training the adversary,
  /// or without one by a mixture of up to so many components. The arguments must outlive it.
  WhitenedSampler(const Check& check, const Whitening& white, const Dequantizer& dequantizer,
                  AnyNoise<Scalar>& noise, const TrainingOptions& options, Index components,
                  std::optional<Adversary> adversary)
      : check_(check),
        white_(white),
        dequantizer_(dequantizer),
        noise_(noise),
        options_(options),
        components_(components),
        adversary_(std::move(adversary)) {}

  std::string name() const override { return noise_.name(); }

  /// The full batch serves to estimate ln Z, to about 0.003 with good noise.
  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd&, std::uint64_t seed,
                     Stage stage) override {
    const Index count = stage == Stage::full    ? 1 << 18
                        : stage == Stage::pilot ? 1 << (adversary_ ? 17 : 15)
                        : stage == Stage::held_out
                            ? std::clamp<Index>(128 * rows.rows(), 1 << 11, 1 << 14)
                            : noise_count(check_, options_.noise_ratio,
                                          static_cast<double>(rows.rows()), rows.cols());
    auto x = map_blocks<Eigen::MatrixXd, double>(rows, rows.cols(), 1,
                                                 [](const Block<double>& same) { return same; });
    dequantizer_.spread(x, Random(seed, "rounding"));
    const Matrix<Scalar> Z = whitened<Scalar>(x, white_.mean, white_.forward, 1);
    return {shared(copy_points(Z, noise_, options_.threads)),
            shared(draw_points(noise_, count, seed, "noise", options_.threads))};
  }

  bool adapts() const override { return true; }

  /// Fits the noise to its own points, under the weights that make them a sample of the model.
  Adaptation adapt(const Contrast<Scalar>& pilot, const Minimum& fit, const Limits&) override {
    const Importance found = importance(pilot, fit.x);
    const Index d = white_.mean.size();
    Eigen::MatrixXd points(pilot.noise().count, d);
    Eigen::VectorXd weights(points.rows());
    for_each_log_weight(pilot, fit.x, [&](Index b, const Column<double>& log_weights) {
      store_block(pilot.noise().points[b], b, points);
      store_block((log_weights - found.log_mean).exp(), b, weights);
    });
    if (adversary_) {
      adversary_->follow(check_, points, weights, options_);
      noise_ = adversary_->template noise<Scalar>();
      return Adaptation::refined;
    }
    // Each number of the mixture gets ten effective points.
    const auto effective = static_cast<Index>(found.effective_share * pilot.noise().total_weight);
    const Index count = std::clamp<Index>(effective / (5 * (d + 1) * (d + 2)), 1, components_);
    noise_ = as_noise<Scalar>(fit_gaussian_mixture(points, count,
                                                   {.seed = options_.seed,
                                                    .threads = options_.threads,
                                                    .max_iterations = 30,
                                                    .tolerance = 1e-4,
                                                    .starts = 1,
                                                    .weights = weights}));
    return Adaptation::refined;
  }

 private:
  Check check_;
  const Whitening& white_;
  const Dequantizer& dequantizer_;
  AnyNoise<Scalar>& noise_;
  const TrainingOptions& options_;
  Index components_;
  std::optional<Adversary> adversary_;
};

}  // namespace unnorm::detail
