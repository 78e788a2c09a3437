// How well a fit's ln Z is known.
//
// NCE normalises a wrong model only to about 1/ν, and importance sampling on the noise points shows
// by how much. But it cannot see mass where no noise point fell, and its own variance gives no sign
// of that. The data does: rows whose weight exceeds that of every noise point lie in such places.
#pragma once

#include "unnorm/engine/importance.hpp"

namespace unnorm::detail {

/// An estimate of ln ∫ φ eᶜ, which is 0 if c is exact.
struct LogIntegral {
  double value = 0;
  double error = 0;           ///< The sampling error, and all that was added for `missed`.
  double effective_size = 0;  ///< (Σ w)² / Σ w² over the noise points.
  double missed = 0;          ///< The share of the model that lies beyond them, as the data shows.
};

/// With W the largest weight of a noise point, the noise estimates the integral of min(w, W) pₙ. Of
/// a right model that leaves out the share E max(0, 1 − W / w), taken over the data.
template <Real Scalar>
LogIntegral log_integral(const Contrast<Scalar>& contrast, const Eigen::VectorXd& parameters) {
  const Importance found = importance(contrast, parameters);
  const PointSet<Scalar>& data = contrast.data();
  const auto add_beyond = [&](Kernel<Scalar>& kernel, Index, Totals& totals) {
    for (Index i = 0; i < kBlockRows; ++i) {
      const double excess = kernel.log_ratios()(i, 0) - found.log_largest;
      if (excess > 0) totals[0] -= kernel.terms().weights[i] * std::expm1(-excess);
    }
  };
  const double beyond = contrast.sum(parameters, 0, data.blocks(), 1, add_beyond)[0];
  const double missed = std::min(1.0, beyond / data.total_weight);
  const double added = -std::log1p(-missed);
  const double points = contrast.noise().total_weight;
  const double variance = std::max(0.0, 1 / found.effective_share - 1) / points;
  return {found.log_mean + (is_finite(added) ? added : 0), std::sqrt(variance + added * added),
          found.effective_share * points, missed};
}

/// ln Z at the fitted θ, and about how far off it may be.
struct Normalizer {
  double log_partition = 0;
  double error = kInfinity<>;
};

/// −c, which is the better estimate for a right model. With default noise it is corrected if the
/// noise shows a gap both precisely and beyond doubt, and FitError is thrown if it stays unknown.
template <Real Scalar>
Normalizer settle_normalizer(const Check& check, const Contrast<Scalar>& contrast,
                             const Eigen::VectorXd& parameters, bool default_noise) {
  constexpr double kPrecise = 0.03;  // the error of 1,000 effective points
  constexpr double kUnknown = 0.15;  // and of 50
  const LogIntegral gap = log_integral(contrast, parameters);
  const double fitted = -parameters[contrast.size() - 1];
  const double error =
      is_finite(gap.value) ? std::max(gap.error, std::abs(gap.value)) : kInfinity<>;
  if (!default_noise) return {fitted, error};
  if (gap.error < kPrecise && std::abs(gap.value) > 4 * gap.error)
    return {fitted + gap.value, gap.error};
  const double points = contrast.noise().total_weight;
  // A caller who asks for very few noise points gets the precision that they can give.
  if (error <= std::max(kUnknown, std::sqrt(10 / points))) return {fitted, error};
  check.fail(Cause::unknown_normalizer, "ln Z rests on about ", std::round(gap.effective_size),
             " of ", points, " noise points, which miss ", std::round(100 * gap.missed),
             "% of X, so it could be ", "off by ", error, "; if φ has a pole or further peaks in ",
             describe(contrast.model.support()), ", declare the set that the model lives on ",
             "with with_support; otherwise raise options.noise_ratio, pass noise that is closer ",
             "to the model, or use fit_pseudolikelihood, which needs no Z");
}

}  // namespace unnorm::detail
