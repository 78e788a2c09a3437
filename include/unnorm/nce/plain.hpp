// Plain NCE on the engine: independent noise, the logistic loss, and then ln Z.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "unnorm/engine/default_support.hpp"
#include "unnorm/engine/solve.hpp"
#include "unnorm/nce/default_sampler.hpp"
#include "unnorm/nce/normalizer.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm::detail {

/// The Problem of plain NCE, and the fit that its solution makes.
template <Real Scalar>
class PlainNce {
 public:
  /// The support is the declared one, else that of the given noise, else the one that X suggests.
  /// `noise` may be null. X came in a type with this machine epsilon.
  PlainNce(const Check& check, const AnyModel<Scalar>& model, const DataView& X, double epsilon,
           const NoiseSource<Scalar>* noise, NceOptions options)
      : options_(std::move(options)),
        support_(noise != nullptr && !is_declared(model.support())
                     ? support_of(*noise)
                     : default_support(model, X, options_.weights)),
        sampler_(sampler_for(check, X, epsilon, noise)),
        problem_{check, guarded(model, support_), *sampler_, logistic<Scalar>} {
    options_.progress = nullptr;
  }

  const Problem<Scalar>& problem() const { return problem_; }

  NceFit<AnyModel<Scalar>> result(Solution<Scalar> found) const {
    const Eigen::VectorXd& x = found.minimum.x;
    Normalizer normalizer{-x[x.size() - 1], options_.log_partition ? 0 : kInfinity<>};
    if (!options_.log_partition && found.minimum.summary.finished()) {
      normalizer = settle_normalizer(problem_.check, found.contrast, x, sampler_->adapts());
    }
    NceOptions used = options_;
    used.noise_ratio = found.contrast.batch.noise_ratio();
    return {problem_.model,
            found.parameters(),
            normalizer.log_partition,
            {found.minimum.summary, sampler_->name(), used.noise_ratio, found.at_minimum.overlap,
             describe_support(found.contrast.noise(), x), sampler_->adapts(),
             std::move(found.unbounded), normalizer.error},
            sampler_->noise(),
            std::move(used),
            support_};
  }

 private:
  std::unique_ptr<NoiseSampler<Scalar>> sampler_for(const Check& check, const DataView& X,
                                                    double epsilon,
                                                    const NoiseSource<Scalar>* noise) const {
    if (noise == nullptr) {
      return std::make_unique<DefaultSampler<Scalar>>(
          check, pilot_rows(X, options_.weights, options_.seed), epsilon, support_, options_);
    }
    check_noise_suits(check, *noise, support_, X.cols());
    return std::make_unique<NoiseSampler<Scalar>>(check, *noise, support_, options_.noise_ratio,
                                                  options_.threads);
  }

  /// The set over which Z was taken, in words.
  std::string describe_support(const PointSet<Scalar>& noise, const Eigen::VectorXd& x) const {
    constexpr Index kBlocks = 64;
    std::string words = is_declared(support_) ? describe(support_) : "that of the noise";
    Probe<Scalar> probe(problem_.model, x);
    bool has_gaps = false;
    for (Index b = 0; !has_gaps && b < std::min(std::ssize(noise.points), kBlocks); ++b) {
      has_gaps = !all_finite(probe(noise.points[b].template cast<double>()));
    }
    return noise.ranks().any(has_gaps) ? words + ", where ln φ is finite" : words;
  }

  SerialEigen serial_;
  NceOptions options_;
  Support support_;
  std::unique_ptr<NoiseSampler<Scalar>> sampler_;
  Problem<Scalar> problem_;
};

}  // namespace unnorm::detail
