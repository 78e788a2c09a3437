// The data is whitened, and a Gaussian mixture is fitted to it as the first noise. The network is
// trained on one Gaussian as its base, and if the mixture comes close, on that too. Held-out rows
// choose between them, and importance sampling gives ln Z.
#pragma once

#include <optional>
#include <ostream>
#include <utility>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/train.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/linalg/whitening.hpp"
#include "unnorm/mcmc/sample.hpp"
#include "unnorm/neural/fit.hpp"
#include "unnorm/neural/sampler.hpp"

namespace unnorm {
namespace detail {

/// The whitening of rows that can have a density. Other rows are refused.
UNNORM_LAZY Whitening density_whitening(const Check& check, const Eigen::MatrixXd& rows,
                                        double epsilon, int threads) {
  constexpr Index kFewestRows = 20;
  check.that(rows.rows() >= kFewestRows, "the number of rows that are not held out", rows.rows(),
             "at least ", kFewestRows);
  Moments spread = moments(rows, threads);
  spread.epsilon = epsilon;
  Whitening found = whitening(spread, 0);
  if (found.rank < rows.cols()) {
    check.fail(Cause::degenerate_data, "X has rank ", found.rank, " after centring (", rows.rows(),
               " training rows), ", "but a density needs full rank, ", rows.cols(),
               "; drop constant or dependent columns, or reduce X with fit_pca");
  }
  for (Index j = 0; j < rows.cols(); ++j) {
    const std::optional<Domain> values =
        ColumnProfile({&rows(0, j), &rows(0, j) + rows.rows()}, epsilon).discrete_values();
    if (!values) continue;
    check.refuse("column ", j, " of X is discrete (", values->name(), "), so it has no density; ",
                 "add uniform noise as wide as its steps, or use fit_nce with discrete noise");
  }
  return found;
}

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

/// Completes a fit that has its whitening, model, first noise and starting parameters. The network
/// has a bias of its own in place of c, and a refitted noise has up to so many components.
template <Real Scalar>
void train_density(const Check& check, NeuralDensity<Scalar>& fit, RowStream& stream,
                   TrainingOptions options, int refits, Index components) {
  options.start = fit.parameters;
  WhitenedSampler<Scalar> sampler(check, fit.mean, fit.whitening, fit.noise, options, components);
  const Solution<Scalar> found =
      train(Problem<Scalar>{check, fit.model, sampler, logistic<Scalar>, false}, stream, options,
            {.adaptations = refits, .patience = 5});
  fit.parameters = found.parameters();
  // The loss alone leaves ln Z within a few hundredths of 0. Sampling removes that error.
  const Contrast<Scalar> last =
      found.contrast.on(sampler.draw(stream.peek(1), {}, options.seed, Stage::full));
  const Importance weights = importance(last, found.minimum.x);
  fit.log_partition = weights.log_mean;
  fit.summary = {
      found.minimum.summary, sampler.name(),
      fit.log_density(stream.held_out(), options.threads).mean(),
      fit.base_log_density(stream.held_out(), options.threads).mean(),
      std::sqrt(std::max(0.0, 1 / weights.effective_share - 1) / last.noise().total_weight)};
}

}  // namespace detail

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const NeuralSummary& summary) {
  return stream << static_cast<const Summary&>(summary)  //
                << "noise          " << summary.noise << '\n'
                << "log-likelihood " << summary.log_likelihood << " (the base has "
                << summary.base_log_likelihood << ")\n"
                << "error of ln Z  " << summary.log_partition_error << '\n';
}

template <Real Scalar>
Matrix<Scalar> NeuralDensity<Scalar>::whiten(const DataView& X, int threads) const {
  detail::Check("NeuralDensity").data_with_columns("X", X, mean.size(), threads);
  return detail::whitened<Scalar>(X, mean, whitening, threads);
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::log_density(const DataView& X, int threads) const {
  const detail::Check check("NeuralDensity");
  check.size("parameters", parameters.size(), model.parameter_count());
  const Vector<Scalar> theta = parameters.cast<Scalar>();
  const auto of_block = [&, workspace = typename NeuralEnergy<Scalar>::Workspace()](
                            const Block<Scalar>& z, Index rows) mutable {
    Column<Scalar> values;
    workspace.network.rows = rows;
    model.log_density(theta, z, values, workspace);
    return values;
  };
  const auto of_z =
      detail::map_blocks<Vector<Scalar>, Scalar>(whiten(X, threads), 1, threads, of_block);
  return of_z.template cast<double>().array() + (log_abs_det - log_partition);
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::base_log_density(const DataView& X, int threads) const {
  const Vector<Scalar> of_z = unnorm::log_density(model.base(), whiten(X, threads), threads);
  return of_z.template cast<double>().array() + log_abs_det;
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::noise_log_density(const DataView& X, int threads) const {
  const Vector<Scalar> of_z = unnorm::log_density(noise, whiten(X, threads), threads);
  return of_z.template cast<double>().array() + log_abs_det;
}

template <Real Scalar>
Eigen::MatrixXd NeuralDensity<Scalar>::sample(Index rows, std::uint64_t seed, int threads) const {
  const Support reals = ProductSet(mean.size(), Domain::reals());
  const Matrix<Scalar> Z = detail::sample_fit<Scalar>(detail::Check("NeuralDensity::sample"),
                                                      detail::guarded<Scalar>(model, reals),
                                                      parameters, &noise, {}, rows, seed, threads);
  const Eigen::MatrixXd backward =
      detail::right_divided(Eigen::MatrixXd::Identity(mean.size(), mean.size()), whitening);
  Eigen::MatrixXd X =
      detail::whitened<double>(Z, Eigen::VectorXd::Zero(mean.size()), backward, threads);
  for (Index j = 0; j < X.cols(); ++j) X.col(j).array() += mean[j];
  return X;
}

template <Real Scalar>
NeuralDensity<Scalar> fit_neural_density(const RowSource& X, const NeuralOptions& options) {
  constexpr Index kRowsForMixture = 1 << 15;
  constexpr double kSharpness = 4;
  const detail::Check check("fit_neural_density");
  check.between("options.noise_refits", options.noise_refits, 0, 1000);
  check.positive("options.learning_rate", options.learning_rate);
  const detail::SerialEigen serial;
  const int threads = options.threads;
  const TrainingOptions training = detail::training_options(options);
  detail::RowStream stream(check, X, 0, training, /*keep_copies_together=*/true);
  const Eigen::MatrixXd rows = stream.peek(kRowsForMixture);
  check.between("options.base_components", options.base_components, 0, rows.rows());
  const detail::Whitening whitening = detail::density_whitening(check, rows, X.epsilon(), threads);
  const auto whiten = [&](const Eigen::MatrixXd& raw) {
    return detail::whitened<double>(raw, whitening.mean, whitening.forward, threads);
  };
  const Eigen::MatrixXd Z = whiten(rows);
  const Eigen::MatrixXd held_out = whiten(stream.held_out());

  const GaussianMixtureOptions rough{
      .seed = options.seed, .threads = threads, .max_iterations = 60, .starts = 1};
  const GaussianMixtureFit mixture = options.base_components > 1
                                         ? fit_gaussian_mixture(Z, options.base_components, rough)
                                         : detail::fit_data_mixture(Z, held_out, rough);
  const auto fit_on = [&](const GaussianMixtureFit& base) {
    const double sharpness =
        std::max(1.0, kSharpness * std::sqrt(2 / static_cast<double>(Z.cols())));
    const NeuralEnergy<Scalar> model(
        detail::as_base<Scalar>(base),
        {.hidden = options.hidden, .sharpness = sharpness, .seed = options.seed});
    NeuralDensity<Scalar> fit{whitening.mean,
                              whitening.forward,
                              whitening.log_abs_det,
                              model,
                              detail::as_noise<Scalar>(mixture),
                              model.start(Z)};
    detail::train_density(check, fit, stream, training, options.noise_refits,
                          std::max<Index>(mixture.weights.size(), 16));
    return fit;
  };
  if (options.base_components > 1) return fit_on(mixture);

  // One Gaussian suits most shapes best, as the network need not undo a mixture's lumps. But a
  // mixture copes with tight clusters and heavy tails, so it gets its turn unless it is far behind.
  constexpr double kFarBehind = 0.02;
  NeuralDensity<Scalar> smooth = fit_on(fit_gaussian_mixture(Z, 1, rough));
  if (options.base_components == 1 || smooth.summary.status == Status::cancelled) return smooth;
  const auto merit = [](const NeuralSummary& summary) {
    return summary.log_likelihood - 3 * summary.log_partition_error;
  };
  const double of_mixture =
      log_density(detail::as_base<double>(mixture), held_out, threads).mean() +
      whitening.log_abs_det;
  if (mixture.weights.size() == 1 || of_mixture < merit(smooth.summary) - kFarBehind) return smooth;
  NeuralDensity<Scalar> lumpy = fit_on(mixture);
  if (lumpy.summary.status == Status::cancelled) smooth.summary.status = Status::cancelled;
  return merit(lumpy.summary) > merit(smooth.summary) ? std::move(lumpy) : std::move(smooth);
}

}  // namespace unnorm
