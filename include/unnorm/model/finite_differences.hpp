// Derivatives of ln φ from its values alone, with a step that suits the parameter's units.
#pragma once

#include <cmath>

#include "unnorm/model/any_model.hpp"

namespace unnorm::detail {

/// The derivative of each sample's ln φ by one parameter.
struct Differences {
  Column<double> slopes = Column<double>::Zero();
  /// By how much a kink within the step, as of |x − θ|, may have falsified each slope.
  Column<double> kinks = Column<double>::Zero();
  double uncertainty = kInfinity<>;  ///< The estimated error, relative to the norm of the slopes.
};

/// Central differences of a model on one block, at which ln φ is finite.
template <Real Scalar>
class FiniteDifferences {
 public:
  /// The arguments must outlive this object.
  FiniteDifferences(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
                    const Block<Scalar>& x)
      : model_(model), theta_(theta), x_(x), center_(values(0, theta[0])) {}

  /// Tries ever shorter steps, and keeps the result that neighbouring steps agree on best.
  Differences by(Index k) {
    constexpr int kSteps = 16;  // each a quarter of the last: nine decades in all
    const double rounding = std::numeric_limits<Scalar>::epsilon() * norm(center_);
    double step = 16 * natural_step(k);
    Stencil longer = stencil(k, step);
    Column<double> previous = longer.slopes;
    double scale = 0;
    Differences best;
    for (int attempt = 0; attempt < kSteps; ++attempt) {
      step /= 4;
      const Stencil shorter = stencil(k, step);
      // Richardson's extrapolation removes the error of order step².
      const Column<double> refined = shorter.slopes + (shorter.slopes - longer.slopes) / 15;
      // The two sides' slopes approach each other with the step, except at a kink.
      const Column<double> kinks = 2 * (shorter.curvatures - longer.curvatures / 4).abs();
      // Slopes of exactly 0, as beside a jump, are judged on the scale of those found before.
      if (norm(refined) != 0) scale = norm(refined);
      const double uncertainty = (norm(refined - previous) + norm(kinks) + rounding / step) / scale;
      if (uncertainty < best.uncertainty) best = {refined, kinks, uncertainty};
      longer = shorter;
      previous = refined;
    }
    return best;
  }

  /// The Euclidean norm, without overflow; NaN unless all entries are finite.
  static double norm(const Column<double>& column) {
    if (!all_finite(column)) return std::numeric_limits<double>::quiet_NaN();
    const double largest = column.abs().maxCoeff();
    return largest == 0 ? 0 : largest * (column / largest).matrix().norm();
  }

 private:
  Column<double> values(Index k, Scalar value) {
    Vector<Scalar> moved = theta_;
    moved[k] = value;
    Column<Scalar> out;
    model_.log_density(moved, x_, out, workspace_);
    return out.template cast<double>();
  }

  /// The mean of the slopes on the two sides, and half their difference.
  struct Stencil {
    Column<double> slopes;
    Column<double> curvatures;
  };

  Stencil stencil(Index k, double step) {
    const auto one_sided = [&](double towards) -> Column<double> {
      const auto moved = static_cast<Scalar>(theta_[k] + towards);
      return (values(k, moved) - center_) / (static_cast<double>(moved) - theta_[k]);
    };
    const Column<double> right = one_sided(step);
    const Column<double> left = one_sided(-step);
    return {(right + left) / 2, (right - left) / 2};
  }

  /// A step that changes ln φ by about 1, or by more than its rounding, found in factors of 100.
  double natural_step(Index k) {
    constexpr int kMaxTries = 80;  // steps from 10⁻¹⁶⁰ to 10¹⁶⁰, whose squares span a double
    constexpr double kFactor = 100;
    const double target = 1 + std::sqrt(std::numeric_limits<Scalar>::epsilon()) * norm(center_);
    const auto is_small = [&](double step) {
      return norm(values(k, static_cast<Scalar>(theta_[k] + step)) - center_) < target;
    };
    const double first = theta_[k] != 0 ? std::abs(theta_[k]) : 1;
    const bool grow = is_small(first);
    double step = first;
    for (int attempt = 0; attempt < kMaxTries; ++attempt) {
      const double next = grow ? step * kFactor : step / kFactor;
      if (!is_finite(static_cast<Scalar>(next * 16))) break;
      if (is_small(next) != grow) return std::min(step, next);
      step = next;
    }
    return first;  // the effect is bounded, or there is none
  }

  const AnyModel<Scalar>& model_;
  const Vector<Scalar>& theta_;
  const Block<Scalar>& x_;
  typename AnyModel<Scalar>::Workspace workspace_;
  Column<double> center_;
};

}  // namespace unnorm::detail
