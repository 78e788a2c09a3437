// The Hessian of NCE for ICA at independent sources, where it falls into 2 × 2 blocks.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/ica/density_table.hpp"
#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

/// For a ProductModel at B = I and m = 0, with noise equal to it. With the score ψ = −(ln p)′, the
/// gradient of ln φ for Bᵢⱼ is −ψᵢ sⱼ. Its variance is E ψᵢ² E sⱼ², and it is correlated with the
/// one for Bⱼᵢ alone, with covariance 1. The diagonal of B is taken to be held.
class PairCurvature {
 public:
  PairCurvature(const std::vector<SourceDensity>& densities, double noise_ratio)
      : squares_(Eigen::VectorXd::Zero(std::ssize(densities))),
        squared_scores_(squares_),
        weight_(noise_ratio / (1 + noise_ratio)) {
    for (Index i = 0; i < squares_.size(); ++i) {
      const SourceDensity& density = densities[i];
      const Column<double> masses = cell_masses(density);
      double right = density.grid.value(0);
      for (Index k = 0; k + 1 < KnotGrid::kKnots; ++k) {
        const double left = std::exchange(right, density.grid.value(k + 1));
        const double score = (density.log_values[k] - density.log_values[k + 1]) / (right - left);
        squares_[i] += masses[k] * (left + right) * (left + right) / 4;
        squared_scores_[i] += masses[k] * score * score;
      }
    }
  }

  /// H⁻¹ · gradient, for B row by row, then m, then c.
  UNNORM_LAZY Eigen::VectorXd operator()(const Eigen::VectorXd& gradient, const Mask& free) const {
    const Index d = squares_.size();
    Eigen::VectorXd step = gradient;
    step.segment(d * d, d).array() /= squared_scores_.array();
    for (Index i = 0; i < d; ++i) {
      for (Index j = 0; j < i; ++j) {
        const Index first = i * d + j;
        const Index second = j * d + i;
        const double a = squared_scores_[i] * squares_[j];
        const double b = squared_scores_[j] * squares_[i];
        // Two Gaussians would make the block singular.
        const double coupling = free[first] ? std::min(1.0, 0.99 * std::sqrt(a * b)) : 0;
        const double determinant = a * b - coupling * coupling;
        step[first] = (b * gradient[first] - coupling * gradient[second]) / determinant;
        step[second] = (a * gradient[second] - coupling * gradient[first]) / determinant;
      }
    }
    return step / weight_;
  }

 private:
  Eigen::VectorXd squares_;
  Eigen::VectorXd squared_scores_;
  double weight_;
};

}  // namespace unnorm::detail
