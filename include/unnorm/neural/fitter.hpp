// The data is whitened, and a Gaussian mixture and a flow are fitted to it. Where the flow adds to
// the mixture, both make the noise; otherwise the mixture does. The network is trained on each base
// that has a chance, importance sampling gives ln Z, and the held-out rows choose.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/engine/train.hpp"
#include "unnorm/flow/whitening.hpp"
#include "unnorm/neural/density.hpp"
#include "unnorm/neural/sampler.hpp"

namespace unnorm::detail {

/// The options of the trainer.
inline TrainingOptions training_options(const NeuralOptions& options) {
  return {.noise_ratio = options.noise_ratio == 0 ? 1 : options.noise_ratio,
          .seed = options.seed,
          .threads = options.threads,
          .max_iterations = options.max_iterations,
          .tolerance = options.tolerance,
          .progress = options.progress,
          .batch_size = options.batch_size,
          .learning_rate = options.learning_rate,
          .held_out_rows = options.held_out_rows,
          .weight_decay = options.weight_decay};
}

/// One run of `fit_neural_density`. Its arguments must outlive it.
template <Real Scalar>
class DensityFitter {
 public:
  DensityFitter(const Check& check, const RowSource& X, const NeuralOptions& options)
      : check_(check),
        options_(options),
        monitor_(options.progress),
        training_(training_options(options)),
        stream_(check, X, 0, training_, /*keep_copies_together=*/true) {
    constexpr Index kRowsForMixture = 1 << 15;
    training_.progress = monitor_.after();
    Eigen::MatrixXd rows = stream_.peek(kRowsForMixture);
    check.between("options.base_components", options.base_components, 0, rows.rows());
    const std::vector<ColumnProfile> columns = continuous_columns(check, rows, X.epsilon());
    white_ = bulk_whitening(check, rows, columns, X.epsilon(), options.threads);
    dequantizer_ = Dequantizer(columns);
    dequantizer_.spread(rows, Random(options.seed, "rounding"));
    raw_held_out_ = stream_.held_out();
    dequantizer_.spread(raw_held_out_, Random(options.seed, "held-out rounding"));
    rows_ = whitened<double>(rows, white_.mean, white_.forward, options.threads);
    held_out_ = whitened<double>(raw_held_out_, white_.mean, white_.forward, options.threads);
    mixture_ = options.base_components > 1
                   ? fit_gaussian_mixture(rows_, options.base_components, rough())
                   : fit_data_mixture(rows_, held_out_, rough());
    if (options.adversarial) {
      adversary_ = find_adversary(check, stream_, white_, held_out_, mixture_, training_);
    }
  }

  NeuralDensity<Scalar> run() {
    const AnyNoise<Scalar> gaussian = as_base<Scalar>(fit_gaussian_mixture(rows_, 1, rough()));
    const AnyNoise<Scalar> flexible = adversary_ && options_.base_components == 0
                                          ? adversary_->base<Scalar>()
                                          : as_base<Scalar>(mixture_);
    if (options_.base_components > 0)
      return train_on(options_.base_components > 1 ? flexible : gaussian);

    // One Gaussian suits most shapes best, as the network need not undo another base's lumps. But
    // it cannot bridge a gap of many nats, as to tight clusters, heavy tails or many variables.
    constexpr double kWidestGap = 4;
    constexpr double kFarBehind = 0.02;
    const double of_flexible = likelihood(flexible);
    const bool is_far = adversary_ && of_flexible > likelihood(gaussian) + kWidestGap;
    NeuralDensity<Scalar> best = train_on(is_far ? flexible : gaussian);
    const bool has_rival = !is_far && (adversary_ || mixture_.weights.size() > 1);
    if (has_rival && !monitor_.cancelled() && of_flexible >= merit(best) - kFarBehind) {
      NeuralDensity<Scalar> rival = train_on(flexible);
      if (merit(rival) > merit(best)) best = std::move(rival);
    }
    // A network that does worse than a density without one is dropped.
    for (const AnyNoise<Scalar>& plain :
         {flexible, AnyNoise<Scalar>(as_base<Scalar>(mixture_)), best.noise}) {
      const double of_plain = likelihood(plain);
      if (of_plain <= merit(best)) continue;
      best.model = energy_on(plain);
      best.parameters = best.model.start(rows_);
      best.log_partition = best.summary.log_partition_error = 0;
      best.summary.log_likelihood = best.summary.base_log_likelihood = of_plain;
    }
    if (monitor_.cancelled()) best.summary.status = Status::cancelled;
    return best;
  }

 private:
  GaussianMixtureOptions rough() const {
    return {.seed = options_.seed, .threads = options_.threads, .max_iterations = 60, .starts = 1};
  }

  /// The mean log-density of the held-out rows under a density of the whitened ones.
  double likelihood(const AnyNoise<Scalar>& density) const {
    return log_density(density, held_out_, options_.threads).template cast<double>().mean() +
           white_.log_abs_det;
  }

  static double merit(const NeuralDensity<Scalar>& fit) {
    return fit.summary.log_likelihood - 3 * fit.summary.log_partition_error;
  }

  NeuralEnergy<Scalar> energy_on(const AnyNoise<Scalar>& base) const {
    const double sharpness = std::max(1.0, std::sqrt(32 / static_cast<double>(rows_.cols())));
    return NeuralEnergy<Scalar>(
        base, {.hidden = options_.hidden, .sharpness = sharpness, .seed = options_.seed});
  }

  /// The network has a bias of its own in place of c.
  NeuralDensity<Scalar> train_on(const AnyNoise<Scalar>& base) {
    NeuralDensity<Scalar> fit{
        white_.mean, white_.forward, white_.log_abs_det, energy_on(base),
        adversary_ ? adversary_->noise<Scalar>() : as_noise<Scalar>(mixture_)};
    training_.start = fit.model.start(rows_);
    WhitenedSampler<Scalar> sampler(check_, white_, dequantizer_, fit.noise, training_,
                                    std::max<Index>(mixture_.weights.size(), 16), adversary_);
    // A flow leaves the network little to learn, and makes each step dear.
    const int patience = adversary_ && base.name() == fit.noise.name() ? 2 : 5;
    const Solution<Scalar> found =
        train(Problem<Scalar>{check_, fit.model, sampler, logistic<Scalar>, false}, stream_,
              training_, {.adaptations = options_.noise_refits, .patience = patience});
    fit.parameters = found.parameters();
    // The loss alone leaves ln Z within a few hundredths of 0. Sampling removes that error.
    const Contrast<Scalar> last =
        found.contrast.on(sampler.draw(stream_.peek(1), {}, options_.seed, Stage::full));
    const Importance weights = importance(last, found.minimum.x);
    fit.log_partition = weights.log_mean;
    fit.summary = {
        found.minimum.summary, sampler.name(),
        fit.log_density(raw_held_out_, options_.threads).mean(), likelihood(base),
        std::sqrt(std::max(0.0, 1 / weights.effective_share - 1) / last.noise().total_weight)};
    return fit;
  }

  Check check_;
  const NeuralOptions& options_;
  Monitor monitor_;
  TrainingOptions training_;
  RowStream stream_;
  Whitening white_;
  Dequantizer dequantizer_;
  Eigen::MatrixXd raw_held_out_;
  Eigen::MatrixXd rows_;  // whitened, as are the next
  Eigen::MatrixXd held_out_;
  GaussianMixtureFit mixture_;
  std::optional<Adversary> adversary_;
};

}  // namespace unnorm::detail
