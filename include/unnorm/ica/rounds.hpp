// The estimate itself: rounds of NCE, each against noise drawn from the model of the round before.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "unnorm/engine/contrast.hpp"
#include "unnorm/ica/marginals.hpp"
#include "unnorm/ica/product_model.hpp"
#include "unnorm/ica/recording.hpp"
#include "unnorm/ica/stratified_noise.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/optimize/smooth_region.hpp"

namespace unnorm::detail {

/// Runs the rounds. It keeps the data as its current sources, so that each round starts from B = I.
class IcaRounds {
 public:
  UNNORM_LAZY IcaRounds(const Recording& recording, const RowList& rows, AffineMap start,
                        Index noise_points, const IcaOptions& options, Monitor& monitor)
      : options_(options),
        monitor_(monitor),
        size_(recording.sources()),
        side_(array_side(noise_points / recording.data.ranks().size(), size_)),
        map_(std::move(start)),
        sources_(std::make_shared<PointSet<float>>(recording.points(rows, map_))),
        noise_(std::make_shared<PointSet<float>>(side_ * side_)) {
    const Ranks& ranks = recording.data.ranks();
    sources_->join(Part::of(ranks, sources_->count));
    noise_->join(Part::of(ranks, noise_->count));
    summary_.noise = "the fitted sources, stratified";
    summary_.noise_ratio = noise_->total_weight / sources_->total_weight;
    summary_.status = Status::iteration_limit;
    while (summary_.status == Status::iteration_limit && summary_.rounds < options_.max_rounds) {
      summary_.status = round();
    }
  }

  const AffineMap& map() const { return map_; }
  const PointSet<float>& sources() const { return *sources_; }
  const Marginals& marginals() const { return marginals_; }
  const IcaSummary& summary() const { return summary_; }

 private:
  /// Each rank draws an array of its own, with a seed that lies this far from the last one's.
  static constexpr std::uint64_t kRankStep = std::uint64_t{1} << 40;

  UNNORM_LAZY Status round() {
    const int threads = options_.threads;
    marginals_.fit(*sources_, options_.density, threads);
    const ProductModel<float> model(marginals_.densities);
    draw_stratified(marginals_.densities, side_, options_.seed + kRankStep * noise_->ranks().rank(),
                    threads, *noise_);
    model.set_as_noise(*sources_, threads);
    model.set_as_noise(*noise_, threads);
    const Minimum minimum = solve({model, logistic<float>, {sources_, noise_}, threads});
    ++summary_.rounds;

    const double gain = advance(model, minimum.x.head(model.parameter_count()));
    if (minimum.summary.status == Status::cancelled) return Status::cancelled;
    return gain <= negligible() ? Status::converged : Status::iteration_limit;
  }

  /// A gain not worth another round. Sampling error alone is worth ½ nat for each entry of B.
  double negligible() const {
    const auto size = static_cast<double>(size_);
    return 0.1 * size * size;
  }

  /// Moves to NCE's estimate, and returns the log-likelihood gained. Where tails are so heavy that
  /// a few noise points dominate the estimate, it may lose some; then a shorter step is taken, or
  /// none.
  UNNORM_LAZY double advance(const ProductModel<float>& model, Eigen::VectorXd parameters) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      const Eigen::MatrixXd unmixing =
          Eigen::Map<RowMajorMatrix<double>>(parameters.data(), size_, size_);
      double gain = sources_->total_weight * log_abs_det(unmixing) + log_ratio(model, parameters);
      if (gain > negligible()) {  // Smoothing shifts a skewed density; undoing that is no gain.
        Eigen::VectorXd offsets_alone = identity(parameters.size());
        offsets_alone.tail(size_) = parameters.tail(size_);
        gain -= std::clamp(log_ratio(model, offsets_alone), 0.0, gain);
      }
      if (gain >= 0) {
        apply(unmixing, *sources_, options_.threads);
        map_ = map_.then(unmixing);
        // Offsets go into the densities, so that the sources keep a mean of 0.
        for (Index i = 0; i < size_; ++i) marginals_.shift(i, -parameters[size_ * size_ + i]);
        return gain;
      }
      parameters = (2 * identity(parameters.size()) + parameters) / 3;
    }
    return 0;
  }

  /// Σ ln φ − ln pₙ over the data.
  UNNORM_LAZY double log_ratio(const ProductModel<float>& model,
                               const Eigen::VectorXd& parameters) const {
    const Eigen::VectorXf theta = parameters.cast<float>();
    PerThread<ProductModel<float>::Workspace> workspaces(options_.threads);
    const double own = parallel_sum(
        sources_->blocks(), 1, options_.threads, [&](Index b, int thread, Totals& sum) {
          Column<float> values;
          model.log_density(theta, sources_->points[b], values, workspaces.get(thread));
          sum[0] += (values - sources_->log_noise[b]).head(sources_->rows_in(b)).sum();
        })[0];
    return sources_->ranks().reduced(own);
  }

  /// B = I, and zeros up to this length.
  Eigen::VectorXd identity(Index length) const {
    Eigen::VectorXd parameters = Eigen::VectorXd::Zero(length);
    for (Index i = 0; i < size_; ++i) parameters[i * size_ + i] = 1;
    return parameters;
  }

  UNNORM_LAZY Minimum solve(const Contrast<float>& objective) {
    const PairCurvature curvature(marginals_.densities, summary_.noise_ratio);
    const Eigen::VectorXd start = identity(objective.size());
    // Sampling error alone costs ½ ν / (1 + ν) for each parameter. Stop far below that.
    const double sampling_error = 0.5 * static_cast<double>(start.size()) * summary_.noise_ratio /
                                  (1 + summary_.noise_ratio) / sources_->total_weight;
    const auto evaluate = [&](const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) {
      auto result = objective.evaluate(parameters);
      summary_.overlap = result.overlap;
      gradient = std::move(result.gradient);
      return result.loss;
    };
    // Among many sources, refitting the densities sooner gains more than further steps do.
    const int steps = size_ > 16 ? 6 : 12;
    Minimum minimum =
        minimize(evaluate, start,
                 {.max_iterations = steps,
                  .tolerance = 2e-3 * sampling_error,
                  .resolution = 1e-7,
                  .constraints = held_entries(),
                  .precondition = [&](const Eigen::VectorXd&) { return std::cref(curvature); },
                  .progress = monitor_.after(summary_.iterations),
                  .stage = "unmixing"});
    Summary total = minimum.summary;
    total.iterations += summary_.iterations;
    total.evaluations += summary_.evaluations;
    static_cast<Summary&>(summary_) = total;
    return minimum;
  }

  /// Fixes the diagonal of B, as each density has a scale of its own, and one entry for each pair
  /// of Gaussian sources, whose angle nothing determines.
  UNNORM_LAZY Constraints held_entries() const {
    Constraints limits = completed({}, size_ * (size_ + 1) + 1);
    const auto gaussian = [&](Index i) { return marginals_.learned[i].shape.terms.empty(); };
    for (Index i = 0; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        if (i != j && !(gaussian(i) && gaussian(j))) continue;
        limits.lower[i * size_ + j] = limits.upper[i * size_ + j] = i == j ? 1 : 0;
      }
    }
    return limits;
  }

  const IcaOptions& options_;
  Monitor& monitor_;
  Index size_;
  Index side_;
  AffineMap map_;
  std::shared_ptr<PointSet<float>> sources_;
  std::shared_ptr<PointSet<float>> noise_;
  Marginals marginals_;
  IcaSummary summary_;
};

}  // namespace unnorm::detail
