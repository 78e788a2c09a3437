// Noise that is uniform on a box.
#pragma once

#include <cmath>
#include <string>

#include "unnorm/core/support.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

/// The uniform distribution on lower ≤ x ≤ upper.
template <Real S = double>
class UniformNoise {
 public:
  using Scalar = S;

  /// From two vectors of finite bounds.
  UniformNoise(const DataView& lower, const DataView& upper) : box_(lower, upper) {
    const detail::Check check("UniformNoise");
    check.finite("lower", box_.lower);
    check.finite("upper", box_.upper);
    for (Index j = 0; j < dimension(); ++j) log_volume_ += std::log(box_.upper[j] - box_.lower[j]);
  }

  /// The number of variables.
  Index dimension() const { return box_.lower.size(); }
  /// The box.
  Support support() const { return box_; }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "uniform on a box"; }

  /// −ln volume inside the box, and −∞ outside.
  void log_density(const Block<S>& x, Column<S>& out) const {
    out.setConstant(static_cast<S>(-log_volume_));
    for (Index j = 0; j < dimension(); ++j) {
      const auto lower = static_cast<S>(box_.lower[j]);
      const auto upper = static_cast<S>(box_.upper[j]);
      const auto restrict_to_bounds = [&](auto inside, auto value) {
        return ((value >= lower) & (value <= upper)) ? inside : simd::broadcast(-kInfinity<S>);
      };
      simd::transform(out.data(), restrict_to_bounds, out.data(), x.col(j).data());
    }
  }

  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const {
    random.fill_uniform(out);
    for (Index j = 0; j < dimension(); ++j) {
      const auto lower = static_cast<S>(box_.lower[j]);
      const auto upper = static_cast<S>(box_.upper[j]);
      out.col(j) = (lower + (upper - lower) * out.col(j).array()).min(upper);
    }
  }

 private:
  template <class>
  friend struct detail::Fields;

  Box box_;
  double log_volume_ = 0;
};

UNNORM_HELD_IN_LIBRARY(AnyNoise, UniformNoise)

}  // namespace unnorm
