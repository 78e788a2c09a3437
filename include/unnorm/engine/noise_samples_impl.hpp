// The copying of the caller's noise points.
#pragma once

#include "unnorm/engine/noise_samples.hpp"
#include "unnorm/engine/point_set.hpp"

namespace unnorm {

template <Real S>
NoiseSamples<S>::NoiseSamples(const DataView& points, const DataView& log_density_at_points,
                              const DataView& log_density_at_data)
    : dimension_(points.cols()) {
  const detail::Check check("NoiseSamples");
  check.data("points", points);
  const auto at_points = detail::as_vector(check, "log_density_at_points", log_density_at_points);
  check.size("log_density_at_points", at_points.size(), points.rows());
  at_data_ = detail::as_vector(check, "log_density_at_data", log_density_at_data);
  points_ = std::make_shared<detail::PointSet<S>>(detail::copy_points<S>(points, at_points, 1));
  detail::check_noise_covers(check, "points", *points_);
}

}  // namespace unnorm
