// Conditional noise-contrastive estimation (Ceylan and Gutmann, 2018).
#pragma once

#include <algorithm>
#include <numbers>
#include <utility>

#include "unnorm/contrast/conditional_noise.hpp"
#include "unnorm/contrast/paired_search.hpp"
#include "unnorm/contrast/unnormalized_fit.hpp"

namespace unnorm {
namespace detail {

/// K by default: even, and larger while noise is cheap.
inline Index automatic_steps(Index rows, Index columns) {
  return 2 * std::clamp<Index>((Index{1} << 20) / (rows * (columns + 2)), 2, 32);
}

/// One fit. Its arguments must outlive it. `epsilon` is that of the type that the data came in.
template <Real Scalar>
class ConditionalRun {
 public:
  ConditionalRun(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
                 double epsilon, const NoiseScale* scale, const NceOptions& options)
      : check_(check),
        X_(X),
        epsilon_(epsilon),
        options_(options),
        support_(checked_support(model)),
        per_point_(
            noise_per_point(check, options.noise_ratio, automatic_steps(X.rows(), X.cols()))),
        search_(check, model, support_, Pairing::conditional, X, options),
        noise_(check, search_.rows(), epsilon, support_, scale) {}

  UnnormalizedFit<AnyModel<Scalar>> run() {
    const auto guide = [&](const AnyModel<Scalar>& model, const Eigen::MatrixXd& rows) {
      const AnyNoise<Scalar> wide = noise_like(check_, rows, epsilon_, support_, options_.threads);
      return NceObjective<Scalar>(model, rows, wide, {.noise_ratio = 4, .seed = options_.seed},
                                  check_);
    };
    search_.find_starts(pilot(), guide);
    Minimum rough = settle_scale();
    const PairedObjective<Scalar> objective(
        search_.contrast(),
        noise_.pairs(X_, options_.weights, per_point_, options_.seed, options_.threads));
    const Minimum minimum = search_.finish(objective, std::move(rough), guide);
    search_.judge(objective, minimum, 0);
    return {search_.contrast().model(),
            minimum.x.head(objective.size() - 1),
            {minimum.summary, noise_.name(), per_point_, noise_.scale(), support_}};
  }

  /// The noise, at the scale that `run` settled on.
  const ConditionalNoise<Scalar>& noise() const { return noise_; }

 private:
  Support checked_support(const AnyModel<Scalar>& model) const {
    const Support declared = model.support();
    check_paired_fit(check_, X_, model.dimension(), declared, options_);
    return is_declared(declared) ? declared : default_support(model, X_, options_.weights);
  }

  PairedObjective<Scalar> pilot() {
    const Index per_point = 8 * std::clamp<Index>(kPilotRows / search_.rows().rows(), 1, 8);
    return {search_.contrast(),
            noise_.pairs(search_.rows(), {}, per_point, ~options_.seed, options_.threads)};
  }

  /// Fits a few rows and resizes the steps by turns, until they suit the fit.
  Minimum settle_scale() {
    constexpr int kMostRounds = 16;
    // Few rows cannot hold many parameters, which would then make the steps look far too easy.
    const Index count = search_.contrast().model().parameter_count();
    const bool enough = search_.rows().rows() >= std::min(X_.rows(), 4 * count);
    const auto larger = [&] {
      return PairedObjective<Scalar>(
          search_.contrast(),
          noise_.pairs(X_, options_.weights, 4, ~options_.seed, options_.threads));
    };
    Minimum found;
    for (int round = 0; round < kMostRounds; ++round) {
      const PairedObjective<Scalar> objective = enough ? pilot() : larger();
      const bool warm = round > 0 && is_finite(objective.loss(found.x));
      found = search_.explore(objective, warm ? std::vector{found.x} : search_.starts());
      if (found.summary.status == Status::cancelled || options_.max_iterations == 0) break;
      if (noise_.adapt(search_.contrast(), search_.rows(), found.x)) continue;
      noise_.follow_ridge(objective, found.x, search_.limits());
      break;
    }
    return found;
  }

  const Check& check_;
  SerialEigen serial_;
  const DataView& X_;
  double epsilon_;
  const NceOptions& options_;
  Support support_;
  Index per_point_;
  PairedSearch<Scalar> search_;
  ConditionalNoise<Scalar> noise_;
};

template <Model M>
UnnormalizedFit<M> fit_conditional_nce(const M& model, const DataView& X, const NoiseScale* scale,
                                       const NceOptions& options) {
  const Check check("fit_conditional_nce");
  return with_model(
      model,
      ConditionalRun<typename M::Scalar>(check, model, X, X.epsilon(), scale, options).run());
}

}  // namespace detail

/// Estimates θ by telling each row x of X from K copies y that have taken a random step:
///
///     loss = mean softplus(ln φ(y) − ln φ(x))
///
/// That suits data near a manifold, which no fixed noise comes close to. It gives no Z. The steps
/// are sized automatically, and keep to the model's support. `options.noise_ratio` is K.
template <Model M>
UnnormalizedFit<M> fit_conditional_nce(const M& model, const DataView& X,
                                       const NceOptions& options = {}) {
  return detail::fit_conditional_nce(model, X, nullptr, options);
}

/// The same with steps of the caller's scale.
template <Model M>
UnnormalizedFit<M> fit_conditional_nce(const M& model, const DataView& X, const NoiseScale& scale,
                                       const NceOptions& options = {}) {
  return detail::fit_conditional_nce(model, X, &scale, options);
}

}  // namespace unnorm
