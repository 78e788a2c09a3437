// Noise that the caller drew, and the choice between that and a distribution.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "unnorm/engine/point_set.hpp"

namespace unnorm {

/// Noise points drawn by the caller, with the normalised log-density of the noise at each of them
/// and at each data point. ν is the ratio of the two counts. Copies share their storage.
template <Real S = double>
class NoiseSamples {
 public:
  using Scalar = S;

  /// Copies its arguments: a matrix with a noise point in each row, and two vectors.
  NoiseSamples(const DataView& points, const DataView& log_density_at_points,
               const DataView& log_density_at_data) {
    const detail::Check check("NoiseSamples");
    check.data("points", points);
    const auto at_points = detail::as_vector(check, "log_density_at_points", log_density_at_points);
    check.size("log_density_at_points", at_points.size(), points.rows());
    at_data_ = detail::as_vector(check, "log_density_at_data", log_density_at_data);
    points_ = std::make_shared<detail::PointSet<S>>(detail::copy_points<S>(points, at_points, 1));
    detail::check_noise_covers(check, "points", *points_);
  }

  /// The number of variables.
  Index dimension() const { return points_->points.front().cols(); }
  /// What the noise is, for the summary of a fit.
  std::string name() const { return "samples from the caller"; }
  /// The noise points, as the objective reads them.
  const std::shared_ptr<const detail::PointSet<S>>& points() const { return points_; }
  /// The log-density of the noise at each data point.
  const Eigen::VectorXd& log_density_at_data() const { return at_data_; }

 private:
  std::shared_ptr<const detail::PointSet<S>> points_;
  Eigen::VectorXd at_data_;
};

/// Where noise points come from. Any Noise converts to it, and so do NoiseSamples.
template <Real Scalar>
using NoiseSource = std::variant<AnyNoise<Scalar>, NoiseSamples<Scalar>>;

}  // namespace unnorm
