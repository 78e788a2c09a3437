// Error bars for a fit by any loss.
#pragma once

#include <vector>

#include "unnorm/engine/contrast.hpp"
#include "unnorm/engine/inference.hpp"
#include "unnorm/engine/limits.hpp"

namespace unnorm::detail {

/// The most parameters that get error bars: their matrices then take 200 MB each.
inline constexpr Index kMostInferred = 5000;

/// How the data of a fit came about, and how near it should be to an optimum.
struct Sampling {
  InferenceOptions options{};
  Eigen::VectorXd weights{};       ///< Of the rows.
  std::vector<Index> unbounded{};  ///< As in NceSummary.
  bool same_noise = true;          ///< Whether the noise points are those of the fit.
  double tolerance = 0;            ///< That of the fit.
  double loss = 0;                 ///< The mean loss that the information criteria are to hold.
};

/// The covariance of θ and c. Refuses estimates that are not at an optimum of the contrast.
template <Real Scalar>
Inference sandwich(const Check& check, const Contrast<Scalar>& contrast, const Limits& limits,
                   const Eigen::VectorXd& estimates, const Sampling& sampling);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/engine/sandwich_impl.hpp"
#endif
