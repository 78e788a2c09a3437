// The options and the result of fitting a Gaussian mixture.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/noise/gaussian_mixture.hpp"

namespace unnorm {

/// Options of `fit_gaussian_mixture`.
struct GaussianMixtureOptions {
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// The most EM steps on all rows.
  int max_iterations = 500;
  /// EM has converged when a step raises the mean log-likelihood by no more than this.
  double tolerance = 1e-5;
  /// This share of each column's squared spread is added to its variance in every component. The
  /// spread is the standard deviation, or if less, that of the densest part or that given the other
  /// columns.
  double covariance_floor = 1e-6;
  /// The most components, when their number is chosen automatically.
  Index max_components = 32;
  /// How many k-means starts to try, when the number of components is given; at most 10,000.
  int starts = 3;
  /// A weight for each row, which counts as that many copies of it; empty means all 1.
  Eigen::VectorXd weights{};
  /// Called in the stages "splitting", "starting" and "EM", with minus the mean log-likelihood.
  ProgressCallback progress{};
};

/// How the fit of a Gaussian mixture went.
struct GaussianMixtureSummary {
  Status status = Status::iteration_limit;  ///< Why EM stopped.
  int iterations = 0;                       ///< EM steps on all rows.
  Index components = 0;                     ///< Fewer than asked for if the rows cannot fill them.

  /// Whether the stopping rule was met.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const GaussianMixtureSummary& summary) {
  return stream << "status      " << summary.status << '\n'
                << "iterations  " << summary.iterations << '\n'
                << "components  " << summary.components << '\n';
}

/// A mixture of k Gaussians, by falling weight. Its first three fields are enough to rebuild it.
struct GaussianMixtureFit {
  Eigen::VectorXd weights{};                   ///< k probabilities.
  Eigen::MatrixXd means{};                     ///< k × d.
  std::vector<Eigen::MatrixXd> covariances{};  ///< k matrices of d × d.
  Eigen::VectorXi labels{};                    ///< Each row's most probable component.
  double log_likelihood = 0;                   ///< Σ w ln p(x) over the rows.
  double bic = 0;                              ///< −2 log_likelihood + parameters · ln Σ w.
  GaussianMixtureSummary summary{};            ///< How the fit went.

  /// The mixture as a Noise, to sample from or to give to `fit_nce`.
  template <Real Scalar = double>
  GaussianMixtureNoise<Scalar> noise() const {
    detail::Check("GaussianMixtureFit").size("covariances", std::ssize(covariances), means.rows());
    std::vector<GaussianNoise<Scalar>> components;
    for (Index k = 0; k < means.rows(); ++k) components.emplace_back(means.row(k), covariances[k]);
    return {weights, std::move(components)};
  }

  /// The log-density of each row of X; −∞ where it is below the range of a double.
  UNNORM_LAZY Eigen::VectorXd log_density(const DataView& X, int threads = 0) const {
    Eigen::VectorXd result(X.rows());
    for_each_block("GaussianMixtureFit::log_density", X, threads,
                   [&](Index b, const Scores& scores) {
                     detail::store_block(scores.log_densities, b, result);
                   });
    return result;
  }

  /// The probability of each component for each row of X, n × k.
  UNNORM_LAZY Eigen::MatrixXd responsibilities(const DataView& X, int threads = 0) const {
    Eigen::MatrixXd result(X.rows(), weights.size());
    for_each_block(
        "GaussianMixtureFit::responsibilities", X, threads,
        [&](Index b, const Scores& scores) { detail::store_block(scores.shares, b, result); });
    return result;
  }

  /// The most probable component of each row. On the fitted data it equals `labels`.
  UNNORM_LAZY Eigen::VectorXi predict(const DataView& X, int threads = 0) const {
    Eigen::VectorXi result(X.rows());
    for_each_block("GaussianMixtureFit::predict", X, threads, [&](Index b, const Scores& scores) {
      for (Index i = 0; i < detail::rows_in_block(X.rows(), b); ++i) {
        scores.shares.row(i).maxCoeff(&result[b * kBlockRows + i]);
      }
    });
    return result;
  }

 private:
  struct Scores {
    Block<double> points, shares;
    Column<double> log_densities;
  };

  template <class Use>
  void for_each_block(std::string_view caller, const DataView& X, int threads,
                      const Use& use) const {
    detail::Check(caller).data_with_columns("X", X, means.cols(), threads);
    const GaussianMixtureNoise<double> mixture = noise();
    detail::PerThread<Scores> scratch(threads);
    detail::parallel_for(X.blocks(), threads, [&](Index b, int thread) {
      Scores& scores = scratch.get(thread);
      X.load(b, scores.points);
      mixture.responsibilities(scores.points, scores.shares, scores.log_densities);
      if (!detail::all_finite(scores.log_densities)) score_remote_rows(mixture, scores);
      use(b, scores);
    });
  }

  /// Where squared distances overflow, the component that is widest towards a row has all of it.
  /// That still holds when the row is moved in along its line until they do not.
  UNNORM_LAZY void score_remote_rows(const GaussianMixtureNoise<double>& mixture,
                                     Scores& scores) const {
    constexpr double kShrink = 0x1p-64;
    constexpr int kMostMoves = 33;  // kShrink to this power spans all doubles
    Column<double> moved = scores.log_densities;
    for (int move = 0; move < kMostMoves && !detail::all_finite(moved); ++move) {
      for (Index i = 0; i < kBlockRows; ++i) {
        if (detail::is_finite(moved[i])) continue;
        scores.log_densities[i] = -kInfinity<>;
        scores.points.row(i) =
            means.row(0) + (kShrink * scores.points.row(i) - kShrink * means.row(0));
      }
      mixture.responsibilities(scores.points, scores.shares, moved);
    }
  }
};

}  // namespace unnorm
