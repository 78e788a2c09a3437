// The default noise, as the samplers ask for it.
#pragma once

#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// Throws FitError unless the continuous columns of a sample fill their space, as those of a
/// density do. `epsilon` is that of the type that they came in.
UNNORM_LAZY void check_has_volume(const Check& check, const Eigen::MatrixXd& sample, double epsilon,
                                  const Support& support);

/// Noise like the rows of a sample, which lie in this support. Some of its draws may not.
UNNORM_LAZY AnyNoise<double> noise_like(const Eigen::MatrixXd& sample, const Support& support,
                                        int threads);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/default_noise/noise_like_impl.hpp"
#endif
