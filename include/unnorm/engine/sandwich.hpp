// Error bars for a fit by any loss.
#pragma once

#include <vector>

#include "unnorm/engine/contrast.hpp"
#include "unnorm/engine/inference.hpp"
#include "unnorm/engine/limits.hpp"

namespace unnorm::detail {

/// The most parameters that get error bars at once: their matrices then take 200 MB each.
inline constexpr Index kMostInferred = 5000;

/// How the data of a fit came about, and how near it should be to an optimum.
struct Sampling {
  InferenceOptions options{};
  Eigen::VectorXd weights{};       ///< Of the rows.
  std::vector<Index> unbounded{};  ///< As in NceSummary.
  bool same_noise = true;          ///< Whether the noise points are those of the fit.
  double tolerance = 0;            ///< That of the fit.
  double loss = 0;                 ///< The mean loss that the information criteria are to hold.
  bool has_constant = true;        ///< Whether c is reported.
};

/// Refuses too many parameters to report, and a choice of some that do not exist.
inline void check_reported(const Check& check, const InferenceOptions& options, Index count,
                           bool has_constant) {
  check.one_process(options.ranks);
  const Index reported = options.parameters.empty() ? count : std::ssize(options.parameters);
  check.that(reported <= kMostInferred, "the number of parameters", reported, "at most ",
             kMostInferred, "; choose some with options.parameters");
  for (const Index k : options.parameters) {
    check.between("an entry of options.parameters", k, 0, has_constant ? count : count - 1);
  }
}

/// The covariance of θ and c. Refuses estimates that are not at an optimum of the contrast.
/// If `replicas` is given, its rows were drawn from the fitted model, and their scores stand in for
/// those of data that has too few rows to show its own scatter.
template <Real Scalar>
Inference sandwich(const Check& check, const Contrast<Scalar>& contrast, const Limits& limits,
                   const Eigen::VectorXd& estimates, const Sampling& sampling,
                   const Batch<Scalar>* replicas = nullptr);

}  // namespace unnorm::detail

#ifndef UNNORM_COMPILED
#include "unnorm/engine/sandwich_impl.hpp"
#endif
