// Noise that the caller drew, and the choice between that and a distribution.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm {

namespace detail {
template <Real Scalar>
struct PointSet;
}

/// Noise points drawn by the caller, with the normalised log-density of the noise at each of them
/// and at each data point. ν is the ratio of the two counts. Copies share their storage.
template <Real S = double>
class NoiseSamples {
 public:
  using Scalar = S;

  /// Copies its arguments: a matrix with a noise point in each row, and two vectors.
  NoiseSamples(const DataView& points, const DataView& log_density_at_points,
               const DataView& log_density_at_data);

  /// From points that the library drew.
  NoiseSamples(std::shared_ptr<const detail::PointSet<S>> points, Index dimension,
               Eigen::VectorXd log_density_at_data, std::string name)
      : points_(std::move(points)),
        at_data_(std::move(log_density_at_data)),
        dimension_(dimension),
        name_(std::move(name)) {}

  /// The number of variables.
  Index dimension() const { return dimension_; }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return name_; }
  /// The noise points, as the contrast reads them.
  const std::shared_ptr<const detail::PointSet<S>>& points() const { return points_; }
  /// The log-density of the noise at each data point.
  const Eigen::VectorXd& log_density_at_data() const { return at_data_; }

 private:
  template <class>
  friend struct detail::Fields;

  std::shared_ptr<const detail::PointSet<S>> points_;
  Eigen::VectorXd at_data_;
  Index dimension_;
  std::string name_ = "samples from the caller";
};

/// Where noise points come from. Any Noise converts to it, and so do NoiseSamples.
template <Real Scalar>
using NoiseSource = std::variant<AnyNoise<Scalar>, NoiseSamples<Scalar>>;

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/engine/noise_samples_impl.hpp"
#endif
